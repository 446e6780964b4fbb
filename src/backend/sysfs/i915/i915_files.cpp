#include "backend/sysfs/i915/i915_files.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace zes::sysfs {

Result<I915Files> I915Files::find(const PciFunction& function) {
  const auto drm = function.dir() / "drm";
  const auto names = drm.list();
  if (!names) return fail(names.error());
  const auto name =
      std::ranges::find_if(*names, [](const auto& entry) { return entry.starts_with("card"); });
  if (name == names->end()) return fail(Cause::unsupported, drm.path() + " holds no card");
  return I915Files{function.address(), drm / *name};
}

// A second GT is a tile on a Max card, and the media GT of the same tile on Meteor Lake. Only
// tiles have memory of their own, whose size is in addr_range.
std::uint32_t I915Files::tiles() const {
  std::uint32_t count = 0;
  while (card_.has(fmt::format("gt/gt{}/addr_range", count))) ++count;
  return std::max(count, 1U);
}

std::optional<bool> I915Files::says_vf() const {
  const auto mode = card_.read_text("prelim_iov/mode");
  return mode ? std::optional{*mode == "SR-IOV VF"} : std::nullopt;
}

// Older kernels have no folder for each GT.
bool I915Files::has_clocks() const {
  return std::ranges::any_of(
      std::array{"gt/gt0/rps_RP0_freq_mhz", "gt/gt0/rps_act_freq_mhz", "gt_RP0_freq_mhz"},
      [&](const char* name) { return card_.has(name); });
}

Result<std::optional<std::uint64_t>> I915Files::vram_quota_bytes(std::uint32_t function) const {
  std::optional<std::uint64_t> sum;
  for (const auto& gt : gt_dirs(function)) {
    // The PF, integrated GPUs and i915-sriov-dkms have no such file.
    const auto quota = gt.read_number<std::uint64_t>("lmem_quota");
    if (!quota) return unless_unreadable<decltype(sum)>(fail(quota.error()), std::nullopt);
    sum = sum.value_or(0) + *quota;
  }
  return sum;
}

Result<MemoryUse> I915Files::memory_use(std::uint32_t function) const {
  const auto used = function_dir(function).read_number<std::uint64_t>("telemetry/lmem_alloc_size");
  if (!used && used.error().cause == Cause::unsupported) {
    return fail(Cause::unsupported,
                fmt::format("i915 does not tell how much memory function {} of {} uses", function,
                            address_.str()));
  }
  if (!used) return fail(used.error());
  // The VF's own driver sends the figure, and the file holds 0 until it has.
  if (*used == 0) {
    return fail(
        Cause::unavailable,
        fmt::format("VF {} of {} has not reported its memory use", function, address_.str()),
        "run the out-of-tree i915 in its virtual machine");
  }
  return MemoryUse{.used_bytes = *used};
}

Schedule I915Files::schedule(std::uint32_t function) const {
  const auto name = [&](std::uint32_t level) -> Result<std::string> {
    constexpr std::array names{"low", "normal", "high"};
    if (level < names.size()) return names.at(level);
    return fail(Cause::failed,
                fmt::format("{}: unknown sched_priority {}", function_dir(function).path(), level));
  };
  const auto level = read_setting(function, "sched_priority");
  // The policy is the PF's, and holds for all. Without it, a priority above low does the same.
  const auto strict = read_setting(0, "policies/sched_if_idle");
  return {.quantum_ms = read_setting(function, "exec_quantum_ms"),
          .priority = level.and_then(name),
          .preempt_timeout_us = if_known(read_setting(function, "preempt_timeout_us")),
          .keeps_idle_turn = strict || level
                                 ? std::optional{strict.value_or(0) != 0 || level.value_or(0) != 0}
                                 : std::nullopt};
}

Dir I915Files::function_dir(std::uint32_t function) const {
  return card_ / "prelim_iov" / (function == 0 ? "pf" : fmt::format("vf{}", function));
}

// The prelim i915 leaves the number out on cards that have one GT.
std::vector<Dir> I915Files::gt_dirs(std::uint32_t function) const {
  const auto folder = function_dir(function);
  if (folder.has("gt")) return {folder / "gt"};
  std::vector<Dir> gts;
  for (std::string name = "gt0"; folder.has(name); name = fmt::format("gt{}", gts.size())) {
    gts.push_back(folder / name);
  }
  return gts;
}

// Each GT has its own copy of a setting.
Result<std::uint32_t> I915Files::read_setting(std::uint32_t function, std::string_view name) const {
  std::optional<std::uint32_t> agreed;
  for (const auto& gt : gt_dirs(function)) {
    if (!gt.has(name)) continue;
    auto value = gt.read_number<std::uint32_t>(name);
    if (!value) return value;
    if (agreed && *agreed != *value) {
      return fail(
          Cause::unavailable,
          fmt::format("the GTs of {} schedule function {} differently", address_.str(), function),
          fmt::format("write one value to each GT's {} in prelim_iov", name));
    }
    agreed = *value;
  }
  if (agreed) return *agreed;
  return fail(Cause::unsupported,
              fmt::format("i915 has no {} for function {} of {}", name, function, address_.str()));
}

}  // namespace zes::sysfs
