#include "zes-top/os/privileges.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <type_traits>
#include <utility>

namespace zes::top {
namespace {

struct FreeCapabilities {
  void operator()(cap_t set) const { ::cap_free(set); }
};
using Capabilities = std::unique_ptr<std::remove_pointer_t<cap_t>, FreeCapabilities>;

// For the calling thread only. A null set fails.
bool set_capabilities(const Capabilities& set) { return set && ::cap_set_proc(set.get()) == 0; }

// Walks from `reached` along `path` as the kernel does, and tells whether every step is root's
// alone.
bool walk_as_root_left_it(std::filesystem::path& reached, const std::filesystem::path& path,
                          int& links_left) {
  return std::ranges::all_of(path, [&](const auto& part) {
    const auto next = (reached / part).lexically_normal();  // `reached` holds no link
    struct stat status {};
    if (::lstat(next.c_str(), &status) != 0 || status.st_uid != 0) return false;
    if (S_ISLNK(status.st_mode)) {
      std::error_code error;
      const auto target = std::filesystem::read_symlink(next, error);
      --links_left;
      return !error && links_left >= 0 && walk_as_root_left_it(reached, target, links_left);
    }
    reached = next;
    // In a sticky folder, others cannot replace root's entries.
    const bool sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
    return sticky || (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  });
}

}  // namespace

bool is_privileged() { return ::getauxval(AT_SECURE) != 0; }

Result<> drop_privileges() {
  if (!is_privileged()) return {};
  const gid_t group = ::getgid();
  const uid_t user = ::getuid();
  if (::setresgid(group, group, group) != 0 || ::setresuid(user, user, user) != 0 ||
      !set_capabilities(Capabilities{::cap_init()})) {
    return fail(error_from_errno(errno, "cannot drop privileges"));
  }
  return {};
}

Result<> drop_measuring_rights() {
  constexpr std::array<cap_value_t, 4> rights{CAP_SYS_ADMIN, CAP_PERFMON, CAP_SYS_PTRACE,
                                              CAP_DAC_READ_SEARCH};
  const Capabilities held{::cap_get_proc()};
  for (const auto flag : {CAP_EFFECTIVE, CAP_PERMITTED, CAP_INHERITABLE}) {
    ::cap_set_flag(held.get(), flag, rights.size(), rights.data(), CAP_CLEAR);
  }
  if (set_capabilities(held)) return {};
  return fail(error_from_errno(errno, "cannot drop privileges"));
}

Result<> with_user_rights(const std::function<Result<>()>& work) {
  if (!is_privileged()) return work();
  const uid_t raised_user = ::geteuid();
  const gid_t raised_group = ::getegid();
  const Capabilities raised{::cap_get_proc()};
  const Capabilities lowered{::cap_dup(raised.get())};
  if (::cap_clear_flag(lowered.get(), CAP_EFFECTIVE) != 0 || ::setegid(::getgid()) != 0 ||
      ::seteuid(::getuid()) != 0 || !set_capabilities(lowered)) {
    return fail(error_from_errno(errno, "cannot set privileges aside"));
  }
  auto done = work();
  if (::seteuid(raised_user) != 0 || ::setegid(raised_group) != 0 || !set_capabilities(raised)) {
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
  std::filesystem::path reached;
  int links_left = 40;  // the kernel's limit
  return path.is_absolute() && walk_as_root_left_it(reached, path, links_left);
}

}  // namespace zes::top
