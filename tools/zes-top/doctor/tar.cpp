#include "zes-top/doctor/tar.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "support/unique_fd.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top::doctor {
namespace {

bool write_entry(archive* out, const std::string& path, mode_t type, const std::string& content) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry{archive_entry_new(),
                                                                            archive_entry_free};
  const bool is_file = type == S_IFREG;
  archive_entry_set_pathname(entry.get(), path.c_str());
  archive_entry_set_mode(entry.get(), type | (is_file ? 0644U : 0755U));
  archive_entry_set_mtime(entry.get(), 1, 0);  // GNU tar warns of 0
  archive_entry_set_size(entry.get(), is_file ? std::ssize(content) : 0);
  if (type == S_IFLNK) archive_entry_set_symlink(entry.get(), content.c_str());
  return archive_write_header(out, entry.get()) >= ARCHIVE_WARN &&
         (!is_file || archive_write_data(out, content.data(), content.size()) >= 0);
}

// NFS cannot rename without replacing, and FAT has no links.
bool rename_to_new(const char* draft, const char* path) {
  if (::renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0) return true;
  return errno == EINVAL && ::link(draft, path) == 0;
}

}  // namespace

void Tar::add(const std::string& path, Entry entry) {
  const bool is_new = entries_.insert(std::pair{path, std::move(entry)}).second;
  const auto slash = path.rfind('/');
  if (is_new && slash != std::string::npos) add_folder(path.substr(0, slash));
}

int Tar::write_to(int fd) const {
  const std::unique_ptr<archive, decltype(&archive_write_free)> out{archive_write_new(),
                                                                    archive_write_free};
  bool written = archive_write_set_format_ustar(out.get()) == ARCHIVE_OK &&
                 archive_write_open_fd(out.get(), fd) == ARCHIVE_OK;
  for (const auto& [path, entry] : entries_) {
    written = written && write_entry(out.get(), path, entry.type, entry.content);
  }
  if (written && archive_write_close(out.get()) == ARCHIVE_OK) return 0;
  const int code = archive_errno(out.get());
  return code > 0 ? code : EIO;
}

int Tar::write_and_rename(const std::string& path) const {
  std::string draft = std::filesystem::path{path}.replace_filename(".zes-top-XXXXXX");
  const UniqueFd fd{::mkostemp(draft.data(), O_CLOEXEC)};
  if (!fd) return errno;
  int code = write_to(fd.get());
  if (code == 0 && (::fsync(fd.get()) != 0 || !rename_to_new(draft.c_str(), path.c_str())))
    code = errno;
  ::unlink(draft.c_str());
  return code;
}

Result<> Tar::save(const std::string& path) const {
  if (auto dropped = drop_privileges(); !dropped) return dropped;

  // No signal may leave the draft behind.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t all;
  sigset_t usual;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, &usual);
  const int code = write_and_rename(path);
  ::sigprocmask(SIG_SETMASK, &usual, nullptr);

  if (code == 0) return {};
  auto error = error_from_errno(code, "cannot write " + path);
  if (code == EEXIST) error.remedy = "remove it, or choose another name";
  return fail(error);
}

}  // namespace zes::top::doctor
