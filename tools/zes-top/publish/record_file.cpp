#include "zes-top/publish/record_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

bool holds_no_data(const UniqueFd& fd) {
  struct stat status {};
  return ::fstat(fd.get(), &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

bool is_taken(const UniqueFd& fd) {
  return !holds_no_data(fd) && ::flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

RecordFile::RecordFile(UniqueFd fd, std::string path, bool is_new)
    : fd_{std::move(fd)}, path_{std::move(path)}, is_new_{is_new} {}

Result<RecordFile> RecordFile::create(const std::string& path, bool overwrite) {
  auto fresh = open_as_user(path, O_WRONLY | O_CREAT | O_EXCL);
  if (fresh && !is_taken(*fresh)) return RecordFile{std::move(*fresh), path, true};
  const auto taken =
      fail(Cause::failed, "another zes-top records to " + path, "choose another name");
  if (fresh) return taken;
  auto old = open_as_user(path, overwrite ? O_WRONLY | O_CREAT : O_WRONLY);
  if (!old) return fail(overwrite ? old.error() : fresh.error());
  if (is_taken(*old)) return taken;
  if (overwrite || holds_no_data(*old)) return RecordFile{std::move(*old), path, false};
  return fail(Cause::failed, path + " exists",
              "choose another name, or add --force to overwrite it");
}

Result<> RecordFile::append(std::string_view line) {
  struct stat old {};
  if (size_ == 0 && !is_new_ && ::fstat(fd_.get(), &old) == 0 && S_ISREG(old.st_mode)) {
    if (auto replaced = replace_with(line, old.st_size); !replaced) return replaced;
  } else if (const auto written = write_all(fd_.get(), line); !written) {
    return fail(undo(written));
  }
  // logrotate's copytruncate may empty it at any time.
  if (size_ == 0) ::fcntl(fd_.get(), F_SETFL, O_APPEND);
  size_ += static_cast<off_t>(line.size());
  return {};
}

// In place, which keeps the file's links and rights, and needs no second copy on a full disk.
Result<> RecordFile::replace_with(std::string_view line, off_t old_size) const {
  std::string head(line.size(), '\0');
  const auto reader = open_as_user(path_, O_RDONLY | O_NONBLOCK);
  head.resize(std::max<ssize_t>(reader ? ::read(reader->get(), head.data(), head.size()) : 0, 0));
  if (write_all(fd_.get(), line) && ::ftruncate(fd_.get(), static_cast<off_t>(line.size())) == 0) {
    return {};
  }

  auto error = error_from_errno(errno, "cannot write " + path_);
  const auto spoiled =
      static_cast<std::size_t>(std::min(::lseek(fd_.get(), 0, SEEK_CUR), old_size));
  if (spoiled <= head.size() && ::ftruncate(fd_.get(), old_size) == 0 &&
      ::lseek(fd_.get(), 0, SEEK_SET) == 0 && write_all(fd_.get(), head.substr(0, spoiled))) {
    error.remedy = "the old file is as it was";
  }
  return fail(error);
}

Result<> RecordFile::finish() const {
  if (holds_no_data(fd_) || ::fdatasync(fd_.get()) == 0) return {};
  return fail(error_from_errno(errno, "cannot write " + path_));
}

Error RecordFile::undo(Written written) const {
  auto error = error_from_errno(written.error, "cannot write " + path_);
  if (size_ == 0 && is_new_) {
    const auto removed = with_user_rights([&] {
      ::unlink(path_.c_str());
      return Result<>{};
    });
    if (removed) return error;
  }
  const auto whole = ::lseek(fd_.get(), 0, SEEK_END) - static_cast<off_t>(written.bytes);
  if (::ftruncate(fd_.get(), whole) == 0 && size_ != 0) {
    error.remedy = "what was recorded until now is whole, and can be replayed";
  }
  return error;
}

}  // namespace zes::top
