#include "zes-top/doctor/new_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "support/unique_fd.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top::doctor {
namespace {

bool write_through(int fd, std::string_view bytes) {
  return write_all(fd, bytes) && ::fsync(fd) == 0;
}

// NFS cannot rename without replacing, and FAT has no links.
bool publish(const char* draft, const char* path) {
  if (::renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0) return true;
  return errno == EINVAL && ::link(draft, path) == 0;
}

// Gives 0 or an errno.
int write_by_draft(const std::string& path, std::string_view bytes) {
  std::string draft = std::filesystem::path{path}.replace_filename(".zes-top-XXXXXX");
  const UniqueFd fd{::mkostemp(draft.data(), O_CLOEXEC)};
  if (!fd) return errno;
  const int code =
      write_through(fd.get(), bytes) && publish(draft.c_str(), path.c_str()) ? 0 : errno;
  ::unlink(draft.c_str());
  return code;
}

}  // namespace

Result<> write_new_file(const std::string& path, std::string_view bytes) {
  if (auto dropped = drop_privileges(); !dropped) return dropped;

  // No signal may leave the draft behind.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t all;
  sigset_t usual;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, &usual);
  const int code = write_by_draft(path, bytes);
  ::sigprocmask(SIG_SETMASK, &usual, nullptr);

  if (code == 0) return {};
  auto error = error_from_errno(code, "cannot write " + path);
  if (code == EEXIST) error.remedy = "remove it, or choose another name";
  return fail(error);
}

}  // namespace zes::top::doctor
