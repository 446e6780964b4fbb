#include "zes-top/publish/publish_path.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "snapshot/codec.hpp"
#include "support/text.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

constexpr int name_only = O_PATH | O_NOFOLLOW | O_CLOEXEC;

UniqueFd new_socket() {
  return UniqueFd{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

// `call` is bind or connect. Gives 0 or an errno.
int at_path(decltype(::connect) call, const UniqueFd& socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  path.copy(address.sun_path, path.size());
  return call(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

// A path that no rename or link can lead elsewhere.
std::string pinned_path(const UniqueFd& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

// A publisher has a write lock on its file. Readers can take only read locks, which this ignores.
bool has_publisher(const UniqueFd& file) {
  struct flock lock {
    .l_type = F_RDLCK
  };
  return ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// A recording has more lines. A power cut can leave a published file empty.
bool is_one_snapshot(const UniqueFd& file) {
  std::string text(max_line_bytes + 1, '\0');
  const auto size = ::read(file.get(), text.data(), text.size());
  if (size <= 0) return size == 0;
  const std::string_view line{text.data(), static_cast<std::size_t>(size)};
  return line.find('\n') == line.size() - 1 && decode(line.substr(0, line.size() - 1));
}

}  // namespace

PublishPath::PublishPath(std::filesystem::path path)
    : path_{std::move(path)}, name_{path_.filename()}, draft_name_{"." + name_ + ".zes-top"} {}

PublishPath::~PublishPath() {
  [[maybe_unused]] const auto done = with_user_rights([this]() -> Result<> {
    withdraw();
    return {};
  });
}

bool PublishPath::is_held() const { return held_ && leads_to(held_); }

bool PublishPath::leads_to(const UniqueFd& file) const {
  struct stat ours {};
  struct stat there {};
  return ::fstat(file.get(), &ours) == 0 &&
         ::fstatat(folder_.get(), name_.c_str(), &there, AT_SYMLINK_NOFOLLOW) == 0 &&
         ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

void PublishPath::withdraw() {
  if (is_held()) ::unlinkat(folder_.get(), name_.c_str(), 0);
  held_ = {};
}

Result<> PublishPath::clear() {
  withdraw();
  if (auto opened = open_folder(); !opened) return opened;
  struct stat there {};
  if (::fstatat(folder_.get(), name_.c_str(), &there, AT_SYMLINK_NOFOLLOW) == 0) {
    if (auto abandoned = check_abandoned(there.st_mode & S_IFMT); !abandoned) return abandoned;
    if (::unlinkat(folder_.get(), name_.c_str(), 0) != 0) return refusal(errno);
  } else if (errno != ENOENT) {
    return refusal(errno);
  }
  ::unlinkat(folder_.get(), draft_name_.c_str(), 0);
  return {};
}

Result<> PublishPath::open_folder() {
  if (real_folder_.empty()) {
    std::error_code problem;
    real_folder_ =
        std::filesystem::canonical(path_.has_parent_path() ? path_.parent_path() : ".", problem);
    if (problem) return refusal(problem.value());
  }
  UniqueFd folder;
  for (const auto& part : real_folder_) {
    UniqueFd inner{
        ::openat(folder ? folder.get() : AT_FDCWD, part.c_str(), name_only | O_DIRECTORY)};
    if (!inner) return refusal(errno);
    folder = std::move(inner);
  }
  folder_ = std::move(folder);
  return {};
}

Result<> PublishPath::check_abandoned(mode_t type) const {
  constexpr const char* stop_it = "stop that one, or choose another path";
  constexpr const char* remove_it = "remove it, or choose another path";
  if (type == S_IFSOCK) {
    const UniqueFd node{::openat(folder_.get(), name_.c_str(), name_only)};
    const auto probe = node ? new_socket() : UniqueFd{};
    const int code = probe ? at_path(::connect, probe, pinned_path(node)) : errno;
    if (code == ECONNREFUSED) return {};
    if (code != 0 && code != EAGAIN && code != EPROTOTYPE) return refusal(code);
    return refusal("it is in use: another publisher or program listens there", stop_it);
  }
  if (type == S_IFLNK) return refusal("it is a symbolic link", remove_it);
  if (type == S_IFDIR) return refusal("it is a folder", "add a name to the path");
  if (type != S_IFREG) return refusal("it is a pipe or a device", "choose another path");

  const UniqueFd file{::openat(folder_.get(), name_.c_str(),
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  if (!file) return refusal(errno);
  // A publisher unlocks a file only after it has replaced it.
  if (has_publisher(file) || !leads_to(file)) {
    return refusal("it is in use: another publisher writes it", stop_it);
  }
  if (!is_one_snapshot(file)) return refusal("a file is there that no publisher left", remove_it);
  return {};
}

// There is no bindat, and a socket's path is short, so it is made under a short name and moved.
Result<UniqueFd> PublishPath::listen() {
  auto socket = new_socket();
  if (!socket) return refusal(errno);
  const auto draft = ".zes-top-" + new_stream_id();
  // Unlike a chmod afterwards, this cannot be led astray by a link. No other thread creates files.
  const mode_t usual = ::umask(0111);
  int code = at_path(::bind, socket, pinned_path(folder_) + '/' + draft);
  ::umask(usual);
  if (code != 0) return refusal(code);
  UniqueFd node{::openat(folder_.get(), draft.c_str(), name_only)};
  code = node && ::listen(socket.get(), SOMAXCONN) == 0 ? show(draft) : errno;
  ::unlinkat(folder_.get(), draft.c_str(), 0);
  if (code != 0) return refusal(code);
  held_ = std::move(node);
  return socket;
}

Result<> PublishPath::put_file(std::string_view content) {
  auto draft = write_draft(content);
  const int code = draft ? show(draft_name_) : 0;
  ::unlinkat(folder_.get(), draft_name_.c_str(), 0);
  if (code != 0) return refusal(code);
  return draft.map([this](UniqueFd& file) { held_ = std::move(file); });
}

Result<UniqueFd> PublishPath::write_draft(std::string_view content) const {
  constexpr mode_t mode = 0644;
  UniqueFd file{
      ::openat(folder_.get(), draft_name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  if (!file) return refusal(errno);
  struct flock lock {
    .l_type = F_WRLCK
  };
  ::fcntl(file.get(), F_OFD_SETLK, &lock);  // a file system without locks still serves
  if (!write_all(file.get(), content) || ::fchmod(file.get(), mode) != 0) return refusal(errno);
  return file;
}

// Gives 0 or an errno. Not every file system knows the flags.
int PublishPath::show(const std::string& draft) const {
  const auto rename = [&](unsigned flags) {
    const int in = folder_.get();
    return ::renameat2(in, draft.c_str(), in, name_.c_str(), flags) == 0 ? 0 : errno;
  };
  const int code = rename(held_ ? RENAME_EXCHANGE : RENAME_NOREPLACE);
  return code == EINVAL ? rename(0) : code;
}

tl::unexpected<Error> PublishPath::refusal(std::string_view reason, std::string remedy) const {
  return fail(Cause::failed,
              fmt::format("cannot publish to {}: {}", printable(path_.native()), reason),
              std::move(remedy));
}

tl::unexpected<Error> PublishPath::refusal(int code) const {
  switch (code) {
    case ENOENT: return refusal("its folder does not exist", "create the folder first");
    case EAFNOSUPPORT:
      return refusal("Unix sockets are not allowed",
                     "add RestrictAddressFamilies=AF_UNIX to the unit");
    default: return refusal(std::generic_category().message(code));
  }
}

}  // namespace zes::top
