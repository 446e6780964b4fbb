// bench_top_floor COUNTERS: the least that a monitor can do. It looks once at every descriptor of
// the host, and then reads that many of the stand-in's counters each second.

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <deque>
#include <string>

#include "bare_group.hpp"

namespace {

void for_each_number(int parent, const std::string& path, auto visit) {
  DIR* folder = ::fdopendir(::openat(parent, path.c_str(), O_RDONLY | O_DIRECTORY));
  if (folder == nullptr) return;
  while (const dirent* entry = ::readdir(folder)) {
    if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9') visit(::dirfd(folder), entry->d_name);
  }
  ::closedir(folder);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  for_each_number(AT_FDCWD, "/proc", [](int proc, const std::string& pid) {
    for_each_number(proc, pid + "/fd", [](int descriptors, const char* fd) {
      std::array<char, 128> target;
      [[maybe_unused]] const auto bytes =
          ::readlinkat(descriptors, fd, target.data(), target.size());
    });
  });
  constexpr std::size_t group_size = 128;
  std::deque<zes::bench::BareGroup> groups;
  for (std::size_t left = argc > 1 ? std::stoul(argv[1]) : 0; left > 0;) {
    const auto size = std::min(left, group_size);
    groups.emplace_back(size);
    left -= size;
  }
  for (;; ::sleep(1)) {
    for (auto& group : groups) group.read();
  }
}
