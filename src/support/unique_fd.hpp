#pragma once

#include <unistd.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace zes {

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_{fd} {}
  UniqueFd(UniqueFd&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
  UniqueFd& operator=(UniqueFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Written {
  std::size_t bytes = 0;
  int error = 0;  // the errno that stopped it, which is also left in errno

  explicit operator bool() const { return error == 0; }
};

// Writes all of `bytes`. It goes on after a signal, and waits while a non-blocking `fd` is full.
[[nodiscard]] Written write_all(int fd, std::string_view bytes);

}  // namespace zes
