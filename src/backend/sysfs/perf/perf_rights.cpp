#include "backend/sysfs/perf/perf_rights.hpp"

#include <linux/capability.h>

#include <cerrno>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

// The line "CapEff:\t0000004000000000" of a status file.
std::optional<std::uint64_t> parse_effective_capabilities(std::string_view text) {
  constexpr std::string_view key = "\nCapEff:";
  const auto start = text.find(key);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + key.size());
  return parse_number<std::uint64_t>(trim(text.substr(0, text.find('\n'))), 16);
}

}  // namespace

PerfRights read_perf_rights(const Dir& root) {
  const auto level = root.read_number<int>("proc/sys/kernel/perf_event_paranoid");
  return {level ? std::optional{*level} : std::nullopt,
          root.read("proc/thread-self/status", parse_effective_capabilities).value_or(0)};
}

std::string perf_rights_remedy(const Dir& root, int code) {
  // perf's own checks give EACCES; container runtimes' seccomp filters give EPERM.
  if (code == EPERM) {
    return "allow perf_event_open in the seccomp filter (in a container: --cap-add PERFMON)";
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

}  // namespace zes::sysfs
