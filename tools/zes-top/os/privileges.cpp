#include "zes-top/os/privileges.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace zes::top {
namespace {

bool clear_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  return ::syscall(SYS_capset, &header, none.data()) == 0;
}

bool only_root_writes(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || status.st_uid != 0) return false;
  // In a sticky folder, others cannot replace root's entries.
  const bool sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
  return sticky || (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

bool is_privileged() { return ::getauxval(AT_SECURE) != 0; }

Result<> drop_privileges() {
  if (!is_privileged()) return {};
  const gid_t group = ::getgid();
  const uid_t user = ::getuid();
  if (::setresgid(group, group, group) != 0 || ::setresuid(user, user, user) != 0 ||
      !clear_capabilities()) {
    return fail(error_from_errno(errno, "cannot drop privileges"));
  }
  return {};
}

Result<> with_user_rights(const std::function<Result<>()>& work) {
  if (!is_privileged()) return work();
  const uid_t raised_user = ::geteuid();
  const gid_t raised_group = ::getegid();
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> raised{};
  const bool known = ::syscall(SYS_capget, &header, raised.data()) == 0;
  auto lowered = raised;
  for (auto& word : lowered) word.effective = 0;

  if (!known || ::setegid(::getgid()) != 0 || ::seteuid(::getuid()) != 0 ||
      ::syscall(SYS_capset, &header, lowered.data()) != 0) {
    return fail(error_from_errno(errno, "cannot set privileges aside"));
  }
  auto done = work();
  if (::seteuid(raised_user) != 0 || ::setegid(raised_group) != 0 ||
      ::syscall(SYS_capset, &header, raised.data()) != 0) {
    return fail(error_from_errno(errno, "cannot take privileges back"));
  }
  return done;
}

Result<UniqueFd> open_as_user(const std::filesystem::path& path, int flags) {
  UniqueFd file;
  const auto opened = with_user_rights([&]() -> Result<> {
    file = UniqueFd{::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666)};
    if (!file) return fail(error_from_errno(errno, path.string()));
    return {};
  });
  return opened.map([&] { return std::move(file); });
}

bool only_root_controls(const std::filesystem::path& path) {
  std::filesystem::path walked;
  for (const auto& part : path) {
    walked /= part;
    if (!only_root_writes(walked)) return false;
  }
  return true;
}

}  // namespace zes::top
