#pragma once

#include <sys/resource.h>

#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "unit/sysfs/fake_tree.hpp"

namespace zes::test {

// xe's queries and perf events, for one thread. Its descriptors are real, so that leaks show.
class FakeKernel final : public sysfs::Syscalls {
 public:
  struct Event {
    std::uint32_t type = 0;
    std::array<std::uint64_t, 3> config{};
    int cpu = 0;
  };

  struct Group {
    std::vector<Event> events;
    bool enabled = false;
    bool joined_while_enabled = false;
    bool dissolved = false;  // this one alone
  };

  std::vector<FakeCard> cards;

  // Faults. An error is an errno, and 0 is none.
  int query_error = 0;
  std::uint32_t query_overcount = 0;  // added to the count in a query's answer
  int open_error = 0;
  std::size_t opens_before_error = 0;
  int enable_error = 0;
  int read_error = 0;
  bool dissolved = false;  // reads answer for the leader alone, as after an unbind

  // What was asked of it.
  std::vector<Group> groups;  // the closed ones too
  std::size_t calls = 0;

  // Takes effect for events in xe's own layout. All others read 0.
  void set_active_ticks(const FakeCard& card, FakeEngine engine, unsigned function,
                        std::uint64_t ticks);

  // The same for an event in any layout.
  void set_count(const FakeCard& card, std::uint64_t config, std::uint64_t count) {
    ticks_[{card.pmu_type(), config}] = count;
  }

  int perf_event_open(const perf_event_attr& attr, pid_t pid, int cpu, int group_fd,
                      unsigned long flags) override;
  int ioctl(int fd, unsigned long request, void* argument) override;
  ssize_t read(int fd, void* buffer, std::size_t bytes) override;

 private:
  int query(int fd, void* argument) const;

  std::map<int, std::size_t> group_of_leader_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> ticks_;
};

std::size_t open_descriptors();

// While it lives, the process can open no descriptor.
class NoDescriptorsLeft {
 public:
  NoDescriptorsLeft();
  NoDescriptorsLeft(const NoDescriptorsLeft&) = delete;
  NoDescriptorsLeft& operator=(const NoDescriptorsLeft&) = delete;
  ~NoDescriptorsLeft();

 private:
  rlimit before_{};
};

}  // namespace zes::test
