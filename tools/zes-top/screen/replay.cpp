#include "zes-top/screen/replay.hpp"

#include <algorithm>

namespace zes::top::screen {

bool Replay::press(int key) {
  switch (key) {
    case '+':
    case '=': speed = std::min(speed * 2, fastest_replay); return true;
    case '-': speed = std::max(speed / 2, slowest_replay); return true;
    case ',': seek = {Seek::intervals, -1}; return true;
    case '.': seek = {Seek::intervals, 1}; return true;
    case '[': seek = {Seek::intervals, -10}; return true;
    case ']': seek = {Seek::intervals, 10}; return true;
    case '{': seek = {Seek::tenths, -1}; return true;
    case '}': seek = {Seek::tenths, 1}; return true;
    default:
      if (key < '0' || key > '9') return false;
      seek = {Seek::to_tenth, key - '0'};
      return true;
  }
}

}  // namespace zes::top::screen
