#include "backend/sysfs/kept_files.hpp"

#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

namespace zes::sysfs {
namespace {

constexpr std::size_t most_kept_files = 256;
constinit std::atomic<std::size_t> kept_files{0};

bool is_linked(const KeptFd& fd) {
  struct stat status {};
  return ::fstat(fd.get(), &status) == 0 && status.st_nlink > 0;
}

}  // namespace

KeptFd::KeptFd(UniqueFd fd) {
  rlimit limit{};
  is_counted_ = fd && kept_files < most_kept_files && ::getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
                static_cast<rlim_t>(fd.get()) < limit.rlim_cur / 2;
  if (!is_counted_) return;
  fd_ = OwnFd{std::move(fd)};
  ++kept_files;
}

KeptFd& KeptFd::operator=(KeptFd&& other) noexcept {
  std::swap(fd_, other.fd_);
  std::swap(is_counted_, other.is_counted_);
  return *this;
}

KeptFd::~KeptFd() { kept_files -= is_counted_ ? 1 : 0; }

Result<std::string> KeptFiles::read_text(std::string_view name) const {
  return read_with(name, trim);
}

Result<std::string> KeptFiles::read_raw(std::string_view name) const {
  return read_with(name, [](std::string_view text) { return text; });
}

const KeptFiles::File* KeptFiles::find_file(std::string_view name) const {
  const auto found = std::ranges::find(files_, name, &File::name);
  return found == files_.end() ? nullptr : &*found;
}

Result<std::string> KeptFiles::read_with(std::string_view name,
                                         std::string_view (*use)(std::string_view)) const {
  // A read from the start has the kernel write the text anew.
  std::array<char, 4 * max_attribute_bytes> buffer;  // an fdinfo may pass a page
  const auto read = [&](int fd) {
    return TEMP_FAILURE_RETRY(::pread(fd, buffer.data(), buffer.size(), 0));
  };
  const auto text = [&](ssize_t bytes) {
    return std::string{use({buffer.data(), static_cast<std::size_t>(bytes)})};
  };

  if (const auto* kept = find_file(name)) {
    const auto& fd = kept->fd;
    const auto bytes = fd && (kept->is_kernels || is_linked(fd)) ? read(fd.get()) : -1;
    if (bytes >= 0) return text(bytes);
    files_.clear();
  }
  if (files_.empty()) {
    auto found = find_();
    if (!found) return fail(std::move(found.error()));
    dir_ = std::move(*found);
  }
  auto fd = dir_->open(name);
  if (!fd) return fail(std::move(fd.error()));
  const auto bytes = read(fd->get());
  if (const int code = errno; bytes < 0) return fail(error_from_errno(code, path(name)));
  keep(name, std::move(*fd));
  return text(bytes);
}

void KeptFiles::keep(std::string_view name, UniqueFd fd) const {
  KeptFd kept{std::move(fd)};
  struct statfs status {};
  if (!kept || ::fstatfs(kept.get(), &status) != 0) return;
  const bool is_kernels = status.f_type == SYSFS_MAGIC || status.f_type == PROC_SUPER_MAGIC;
  files_.push_back({std::string{name}, std::move(kept), is_kernels});
}

}  // namespace zes::sysfs
