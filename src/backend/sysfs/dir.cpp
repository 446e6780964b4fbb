#include "backend/sysfs/dir.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include <fmt/format.h>

namespace zes::sysfs {
namespace {

constexpr std::size_t max_quoted_bytes = 32;

struct CloseDir {
  void operator()(DIR* stream) const { ::closedir(stream); }
};

// A path on the stack, unless it is very long: the regular check of a binding must not allocate.
class JoinedPath {
 public:
  JoinedPath(std::string_view folder, std::string_view name) {
    text_.append(folder);
    if (!name.empty() || folder.empty()) text_.push_back('/');
    text_.append(name);
    text_.push_back('\0');
  }

  const char* c_str() const { return text_.data(); }

 private:
  fmt::memory_buffer text_;
};

}  // namespace

Dir Dir::root(std::string_view path) {
  std::string full{path};
  if (!path.empty() && !path.starts_with('/')) {
    std::array<char, PATH_MAX> current{};
    if (::getcwd(current.data(), current.size()) != nullptr) {
      full = fmt::format("{}/{}", current.data(), path);
    }
  }
  while (full.ends_with('/')) full.pop_back();
  return Dir{std::move(full)};
}

std::string Dir::path(std::string_view name) const { return JoinedPath{path_, name}.c_str(); }

Result<UniqueFd> Dir::open(std::string_view name) const {
  const JoinedPath file{path_, name};
  UniqueFd fd{::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
  if (!fd) return fail(error_from_errno(errno, file.c_str()));
  return fd;
}

Result<std::string> Dir::read_text(std::string_view name) const {
  const auto fd = open(name);
  if (!fd) return fail(fd.error());

  // sysfs hands over a whole attribute in the first read.
  std::array<char, max_attribute_bytes + 1> buffer;
  const auto bytes = TEMP_FAILURE_RETRY(::read(fd->get(), buffer.data(), buffer.size()));
  if (bytes < 0) {
    const int code = errno;
    return fail(error_from_errno(code, path(name)));
  }
  const std::string_view text{buffer.data(), static_cast<std::size_t>(bytes)};
  if (text.size() > max_attribute_bytes) {
    return fail(Cause::failed,
                fmt::format("{}: longer than {} bytes", path(name), max_attribute_bytes));
  }
  return std::string{trim(text)};
}

Result<std::string> Dir::read_start(std::string_view name, std::size_t max_bytes) const {
  const auto fd = open(name);
  if (!fd) return unless_unreadable<std::string>(fail(fd.error()), {});

  std::string text;
  std::array<char, max_attribute_bytes> buffer;
  while (text.size() < max_bytes) {
    const auto wanted = std::min(buffer.size(), max_bytes - text.size());
    const auto bytes = TEMP_FAILURE_RETRY(::read(fd->get(), buffer.data(), wanted));
    if (bytes <= 0) break;
    text.append(buffer.data(), static_cast<std::size_t>(bytes));
  }
  return text;
}

Result<std::string> Dir::link_name(std::string_view name) const {
  const auto link = path(name);
  std::array<char, PATH_MAX> buffer;
  const auto bytes = ::readlink(link.c_str(), buffer.data(), buffer.size());
  if (bytes < 0) return fail(error_from_errno(errno, link));
  const std::string_view target{buffer.data(), static_cast<std::size_t>(bytes)};
  return std::string{target.substr(target.rfind('/') + 1)};
}

std::optional<std::uint64_t> Dir::inode(std::string_view name) const {
  struct stat status {};
  if (::lstat(JoinedPath{path_, name}.c_str(), &status) != 0) return std::nullopt;
  return status.st_ino;
}

Result<std::vector<std::string>> Dir::list() const {
  const auto folder = path();
  const std::unique_ptr<DIR, CloseDir> stream{::opendir(folder.c_str())};
  if (!stream) return fail(error_from_errno(errno, folder));

  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(stream.get())) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
}

Result<UniqueFd> pin_path(int folder, const std::string& path, std::uint64_t resolve) {
  const open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = resolve};
  UniqueFd fd{
      static_cast<int>(::syscall(SYS_openat2, long{folder}, path.c_str(), &how, sizeof how))};
  if (!fd) return fail(error_from_errno(errno, path));
  return fd;
}

Error garbage_in(const std::string& path, std::string_view text) {
  return {Cause::failed, fmt::format("{}: unexpected content '{}'", path,
                                     printable(utf8_prefix(text, max_quoted_bytes)))};
}

}  // namespace zes::sysfs
