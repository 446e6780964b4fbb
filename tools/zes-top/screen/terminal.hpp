#pragma once

#include <memory>

#include "zes-top/screen/canvas.hpp"
#include "zes-top/screen/model.hpp"
#include "zes-top/screen/signals.hpp"

namespace zes::top::screen {

// Whether stdin and stdout are a terminal whose cursor can be placed.
bool terminal_is_usable();

// The terminal in full-screen mode, for as long as this lives.
class Terminal {
 public:
  static Result<std::unique_ptr<Terminal>> open();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Draws a frame, and waits for keys, a signal or the deadline. Gives nothing when it is time to
  // stop.
  std::optional<std::vector<Key>> show(const Model& model, std::optional<Time> deadline);

 private:
  explicit Terminal(std::string_view farewell) : signals_{farewell} {}

  void paint(const Canvas& canvas) const;
  std::vector<Key> read_keys();

  SignalGuard signals_;
  void* screen_ = nullptr;  // ncurses' SCREEN, whose header is all macros
  std::optional<Canvas> painted_;
  std::optional<Canvas> draft_;  // the picture before that, for its memory
  bool unicode_ = false;
  bool colour_ = false;
  bool may_have_keys_ = false;
};

}  // namespace zes::top::screen
