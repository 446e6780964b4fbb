#include "backend/sysfs/perf/perf_rights.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include <cerrno>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

// The line "CapEff:\t0000004000000000" of a status file.
std::optional<std::uint64_t> parse_effective_capabilities(std::string_view text) {
  return parse_number<std::uint64_t>(value_after(text, "CapEff:"), 16);
}

std::string remedy_for_perf_itself(const Dir& root, int code) {
  // perf's own checks give EACCES; container runtimes' seccomp filters give EPERM.
  if (code == EPERM) {
    return "allow perf_event_open in the seccomp filter (Podman's takes --cap-add SYS_ADMIN, and "
           "Docker's --cap-add PERFMON)";
  }

  constexpr int default_level = 2;
  const auto rights = read_perf_rights(root);
  const auto level = rights.level.value_or(default_level);
  const bool perfmon = rights.holds(CAP_PERFMON);
  const bool admin = rights.holds(CAP_SYS_ADMIN);

  // Levels above 2 are a patch of Debian's and Ubuntu's, and ask for CAP_SYS_ADMIN.
  if (level > 2 && !admin && perfmon) {
    return fmt::format(
        "CAP_PERFMON is already held, so lower kernel.perf_event_paranoid from {} to 2", level);
  }
  if (level > 2 && !admin) {
    return fmt::format(
        "run as root, or lower kernel.perf_event_paranoid from {} to 2 and grant CAP_PERFMON",
        level);
  }
  if (level <= 0) return "allow perf events in the security policy (SELinux, AppArmor)";
  if (perfmon || admin) {
    return "the capability is held but does not count: leave the user namespace (a rootless "
           "container), or allow perf events in the security policy (SELinux, AppArmor)";
  }
  return "run as root, grant CAP_PERFMON, or set kernel.perf_event_paranoid to 0";
}

}  // namespace

PerfRights read_perf_rights(const Dir& root) {
  const auto level = root.read_number<int>("proc/sys/kernel/perf_event_paranoid");
  return {level ? std::optional{*level} : std::nullopt,
          root.read("proc/thread-self/status", parse_effective_capabilities).value_or(0)};
}

bool may_use_perf(Syscalls& syscalls) {
  perf_event_attr attr{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof attr, .config = PERF_COUNT_SW_DUMMY};
  attr.disabled = 1;
  const UniqueFd event{syscalls.perf_event_open(attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC)};
  return event || (errno != EACCES && errno != EPERM && errno != ENOSYS);
}

std::optional<ServiceAdvice> advise_service(const Dir& root) {
  if (!root.has(host_service_folder)) return std::nullopt;
  if (::faccessat(AT_FDCWD, root.path(host_service_folder).c_str(), X_OK, AT_EACCESS) == 0) {
    return ServiceAdvice{"the service would give you its numbers",
                         "sudo systemctl enable --now zes-top"};
  }
  return ServiceAdvice{"the service gives its numbers to the group render, from the next login",
                       "sudo usermod -aG render $USER"};
}

std::string perf_rights_remedy(const Dir& root, int code) {
  const auto service = advise_service(root);
  const auto remedy = remedy_for_perf_itself(root, code);
  return service ? fmt::format("{} ({}); or else {}", service->text, service->command, remedy)
                 : remedy;
}

}  // namespace zes::sysfs
