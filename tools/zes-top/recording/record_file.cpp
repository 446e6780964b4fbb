#include "zes-top/recording/record_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "zes-top/privileges.hpp"

namespace zes::top::recording {
namespace {

bool holds_no_data(const UniqueFd& fd) {
  struct stat status {};
  return ::fstat(fd.get(), &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

}  // namespace

RecordFile::RecordFile(UniqueFd fd, std::string path, bool is_new)
    : fd_{std::move(fd)}, path_{std::move(path)}, is_new_{is_new} {}

Result<RecordFile> RecordFile::create(const std::string& path, bool overwrite) {
  auto fresh = open_as_user(path, O_WRONLY | O_CREAT | O_EXCL);
  if (fresh) return RecordFile{std::move(*fresh), path, true};
  auto old = open_as_user(path, overwrite ? O_WRONLY | O_CREAT | O_TRUNC : O_WRONLY);
  if (!old) return fail(overwrite ? old.error() : fresh.error());
  if (overwrite || holds_no_data(*old)) return RecordFile{std::move(*old), path, false};
  return fail(Cause::failed, path + " exists",
              "choose another name, or add --force to overwrite it");
}

Result<> RecordFile::append(std::string_view line) {
  for (auto rest = line; !rest.empty();) {
    const auto written = TEMP_FAILURE_RETRY(::write(fd_.get(), rest.data(), rest.size()));
    if (written < 0) return fail(undo(errno));
    rest.remove_prefix(written);
  }
  size_ += static_cast<off_t>(line.size());
  return {};
}

Result<> RecordFile::finish() const {
  if (holds_no_data(fd_) || ::fdatasync(fd_.get()) == 0) return {};
  return fail(error_from_errno(errno, "cannot write " + path_));
}

Error RecordFile::undo(int code) const {
  auto error = error_from_errno(code, "cannot write " + path_);
  if (size_ == 0 && is_new_) {
    const auto removed = with_user_rights([&] {
      ::unlink(path_.c_str());
      return Result<>{};
    });
    if (removed) return error;
  }
  if (::ftruncate(fd_.get(), size_) == 0 && size_ != 0) {
    error.remedy = "what was recorded until now is whole, and can be replayed";
  }
  return error;
}

}  // namespace zes::top::recording
