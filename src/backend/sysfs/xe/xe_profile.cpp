#include "backend/sysfs/xe/xe_profile.hpp"

#include <cerrno>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

Dir xe_profile_dir(const PciFunction& pci, std::uint32_t function) {
  const auto owner = function == 0 ? "pf" : fmt::format("vf{}", function);
  return pci.dir() / "sriov_admin" / owner / "profile";
}

// "[low] normal high"
std::optional<std::string> parse_xe_priority(std::string_view text) {
  for (const char* name : {"low", "normal", "high"}) {
    if (text.find(fmt::format("[{}]", name)) != std::string_view::npos) return name;
  }
  return std::nullopt;
}

}  // namespace

Schedule read_xe_schedule(const PciFunction& pci, std::uint32_t function) {
  const auto explain = [&](Error error) -> Error {
    const auto address = pci.address().str();
    if (error.error_number == EUCLEAN) {
      return {Cause::unavailable,
              fmt::format("the GTs of {} schedule function {} differently", address, function),
              "write one value to its file in sriov_admin, which sets all GTs"};
    }
    if (error.cause != Cause::unsupported || pci.dir().has("sriov_admin")) return error;
    if (!pci.dir().has("sriov_totalvfs")) {
      return {Cause::unsupported, fmt::format("{} has no SR-IOV, and so no profiles", address)};
    }
    return {Cause::unsupported,
            fmt::format("{} has no sriov_admin folder, which needs Linux 6.19", address),
            "use Linux 6.19 or newer"};
  };
  const auto profile = xe_profile_dir(pci, function);
  const auto priority = profile.read("sched_priority", parse_xe_priority).map_error(explain);
  return {
      .quantum_ms = profile.read_number<std::uint32_t>("exec_quantum_ms").map_error(explain),
      .priority = priority,
      .preempt_timeout_us = if_known(profile.read_number<std::uint32_t>("preempt_timeout_us")),
      .keeps_idle_turn = if_known(priority.map([](const auto& name) { return name != "low"; }))};
}

bool xe_quanta_are_limited(const PciFunction& pci, std::uint32_t functions) {
  for (std::uint32_t function = 0; function < functions; ++function) {
    if (read_xe_schedule(pci, function).quantum_ms.value_or(0) == 0) return false;
  }
  return true;
}

Result<std::optional<std::uint64_t>> read_xe_vram_quota_bytes(const PciFunction& pci,
                                                              std::uint32_t function) {
  if (function == 0) return std::nullopt;
  return unless_unreadable<std::optional<std::uint64_t>>(
      xe_profile_dir(pci, function).read_number<std::uint64_t>("vram_quota"), std::nullopt);
}

}  // namespace zes::sysfs
