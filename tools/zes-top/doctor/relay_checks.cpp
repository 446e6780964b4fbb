#include "zes-top/doctor/relay_checks.hpp"

#include <fmt/core.h>

namespace zes::top::doctor {

std::vector<Check> check_ports(const sysfs::Dir& root, std::span<const relay::Port> ports) {
  std::vector<Check> checks;
  for (const auto& port : ports) {
    auto& check =
        checks.emplace_back(Check{Verdict::ok, "relay",
                                  fmt::format("port org.zes-shim.{} is for {}", port.number,
                                              port.vf ? port.vf->str() : "no VF of this machine")});
    if (root.has(relay::service_file)) {
      check.finding += ", and the service republishes it";
    } else {
      check.verdict = Verdict::note;
      check.advice = "without the service, only root can read it, and one program at a time";
      check.command = "sudo systemctl start zes-shim-guest";
    }
  }
  return checks;
}

Check check_silent_relay(const Sysman& sysman) {
  // The library keeps a reason only while it has no device at all.
  if (sysman.devices().empty()) {
    return from_error(Verdict::gap, "relay",
                      sysman.why(ZE_RESULT_ERROR_NOT_AVAILABLE, ZES_SHIM_TOPIC_DEVICES, nullptr));
  }
  return {Verdict::gap, "relay", "nothing fresh comes through this VF's port",
          "the library's log tells why", fmt::format("ZES_SHIM_LOG=warn {} -n 1", this_program)};
}

}  // namespace zes::top::doctor
