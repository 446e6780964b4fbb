#include "zes-top/doctor/capabilities.hpp"

#include <endian.h>
#include <linux/capability.h>
#include <sys/xattr.h>

#include <limits>

namespace zes::top::doctor {
namespace {

// setcap takes a number too.
std::string capability_name(unsigned number) {
  switch (number) {
    case CAP_DAC_READ_SEARCH: return "cap_dac_read_search";
    case CAP_SYS_PTRACE: return "cap_sys_ptrace";
    case CAP_SYS_ADMIN: return "cap_sys_admin";
    case CAP_PERFMON: return "cap_perfmon";
    default: return std::to_string(number);
  }
}

}  // namespace

Capabilities file_capabilities(const char* path) {
  vfs_ns_cap_data stored{};  // each older revision is a prefix of this one
  if (::getxattr(path, "security.capability", &stored, sizeof stored) < 0) return 0;
  return Capabilities{le32toh(stored.data[1].permitted)} << 32U | le32toh(stored.data[0].permitted);
}

std::string setcap_text(Capabilities capabilities) {
  std::string text;
  for (unsigned number = 0; number < std::numeric_limits<Capabilities>::digits; ++number) {
    if ((capabilities & capability(number)) == 0) continue;
    text += (text.empty() ? "" : ",") + capability_name(number);
  }
  return text + "=ep";
}

}  // namespace zes::top::doctor
