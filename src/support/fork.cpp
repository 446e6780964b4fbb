#include "support/fork.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <algorithm>

namespace zes {
namespace {

// Written only in a new child, which has one thread.
constinit std::uint64_t forks_behind = 0;

// On loading: a first call that did this could itself be cut by a fork.
[[gnu::constructor]] void watch_forks() {
  ::pthread_atfork(nullptr, nullptr, CallUnderWay::note_fork);
}

// A record lock belongs to a process: a child does not inherit it, and it ends with its owner.
// Gives the type that the kernel leaves, or -1.
int record_lock(int fd, int command, short type) {
  struct flock lock {};
  lock.l_type = type;
  return ::fcntl(fd, command, &lock) == 0 ? lock.l_type : -1;
}

std::pair<dev_t, ino_t> node_of(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) return {};
  return {status.st_dev, status.st_ino};
}

}  // namespace

void CallUnderWay::note_fork() {
  ++forks_behind;
  was_cut_ |= std::ranges::any_of(counts_, [](auto& count) { return count.calls != 0; });
}

OwnFd::OwnFd(UniqueFd fd) : fd_{std::move(fd)}, generation_{forks_behind} {}

int OwnFd::get() const { return generation_ == forks_behind ? fd_.get() : -1; }

void ReadingRight::claim(int fd) {
  record_lock(fd, F_SETLK, F_RDLCK);
  generation_ = forks_behind;
  node_ = node_of(fd);
}

bool ReadingRight::is_held() const { return generation_ == forks_behind; }

bool ReadingRight::was_closed(int fd) const { return !is_held() && node_of(fd) != node_; }

// A read-only descriptor takes only shared locks. So lock first and then look for others: of two
// children that race, at most one finds itself alone.
bool ReadingRight::take_over(int fd) {
  record_lock(fd, F_SETLK, F_RDLCK);
  if (record_lock(fd, F_GETLK, F_WRLCK) == F_UNLCK) {
    generation_ = forks_behind;
  } else {
    record_lock(fd, F_SETLK, F_UNLCK);
  }
  return is_held();
}

}  // namespace zes
