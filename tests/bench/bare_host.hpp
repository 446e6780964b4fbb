#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <deque>
#include <filesystem>
#include <set>
#include <span>
#include <string>

#include "bare_group.hpp"
#include "support/setting.hpp"
#include "support/unique_fd.hpp"

namespace zes::bench {

void for_each_number(int parent, const std::string& path, auto visit) {
  DIR* folder = ::fdopendir(::openat(parent, path.c_str(), O_RDONLY | O_DIRECTORY));
  if (folder == nullptr) return;
  while (const dirent* entry = ::readdir(folder)) {
    if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9') visit(::dirfd(folder), entry->d_name);
  }
  ::closedir(folder);
}

inline void read_and_drop(const UniqueFd& file) {
  std::array<char, 4096> text;
  [[maybe_unused]] const auto bytes = ::pread(file.get(), text.data(), text.size(), 0);
}

inline std::string_view target_of(int folder, const char* link, std::span<char> buffer) {
  const auto bytes = ::readlinkat(folder, link, buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

// An event names no process, and the cheapest look at one is at its CPU clock.
inline void look_at(std::span<const clockid_t> cpu_clocks) {
  timespec used{};
  for (const auto clock : cpu_clocks) ::clock_gettime(clock, &used);
}

// A host as a monitor reads it, with no line of a monitor's logic.
struct BareHost {
  struct Holder {
    pid_t pid;
    UniqueFd link;  // to its VF
  };

  explicit BareHost(std::size_t counter_count) {
    find_processes();
    constexpr std::size_t group_size = 128;
    for (auto left = counter_count; left > 0; left -= counters.back().size())
      counters.emplace_back(std::min(left, group_size));
    ::sleep(4);  // the rest is no part of the floor of a start
    find_files(setting("ZES_SHIM_ROOT"));
    ::inotify_add_watch(watch.get(), "/dev/dri", IN_OPEN | IN_CLOSE);
  }

  void find_processes() {
    for_each_number(AT_FDCWD, "/proc", [&](int proc, const std::string& pid) {
      ::clock_getcpuclockid(std::stoi(pid), &cpu_clocks.emplace_back());
      for_each_number(proc, pid + "/fd", [&](int descriptors, const char* fd) {
        std::array<char, 128> buffer;
        const auto target = target_of(descriptors, fd, buffer);
        if (target.starts_with("/dev/vfio/"))
          holders.push_back(
              {std::stoi(pid), UniqueFd{::openat(descriptors, fd, O_PATH | O_NOFOLLOW)}});
        if (target.starts_with("/dev/dri/"))
          each_second.emplace_back(::openat(proc, (pid + "/fdinfo/" + fd).c_str(), O_RDONLY));
      });
    });
  }

  void find_files(const std::filesystem::path& root) {
    const std::set<std::string> sensors{"act_freq",
                                        "cur_freq",
                                        "rpe_freq",
                                        "status",
                                        "energy1_input",
                                        "energy2_input",
                                        "temp2_input",
                                        "temp3_input",
                                        "rps_act_freq_mhz",
                                        "rps_cur_freq_mhz",
                                        "throttle_reason_status"};
    for (const auto& file : std::filesystem::recursive_directory_iterator{root / "sys/devices"}) {
      const auto& path = file.path();
      if (sensors.contains(path.filename()))
        each_second.emplace_back(::open(path.c_str(), O_RDONLY));
      if (path.parent_path().filename() == "profile") profiles.push_back(path);
      if (path.filename().string().starts_with("renderD") && exists(path / "../../tile0"))
        nodes.push_back("/dev/dri" / path.filename());
    }
  }

  bool has_new_holder() const {
    alignas(inotify_event) std::array<char, 4096> events;
    const auto bytes = ::read(watch.get(), events.data(), events.size());
    int opens = 0;
    for (ssize_t at = 0; at < bytes;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(&events.at(at));
      opens += (event.mask & IN_OPEN) != 0 ? 1 : -1;
      at += static_cast<ssize_t>(sizeof event + event.len);
    }
    return opens > 0;
  }

  // Counters, sensors and fdinfo, and each profile once a minute.
  void read(std::size_t second) {
    if (has_new_holder()) look_at(cpu_clocks);
    for (auto& group : counters) group.read();
    std::ranges::for_each(each_second, read_and_drop);
    for (const auto& node : nodes) ::close(::open(node.c_str(), O_RDONLY));
    for (auto index = second % 60; index < profiles.size(); index += 60)
      read_and_drop(UniqueFd{::open(profiles[index].c_str(), O_RDONLY)});
  }

  UniqueFd watch{::inotify_init1(IN_NONBLOCK)};
  std::vector<clockid_t> cpu_clocks;
  std::deque<BareGroup> counters;
  std::vector<UniqueFd> each_second;
  std::vector<std::string> nodes;  // through which xe tells of memory
  std::vector<std::string> profiles;
  std::vector<Holder> holders;
};

}  // namespace zes::bench
