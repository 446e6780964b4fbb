#include "zes-top/source/function_reader.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace zes::top {
namespace {

using std::chrono::milliseconds;

milliseconds profiles_period(std::uint32_t functions, bool is_calm) {
  if (functions == 1) return absence_period;  // it has nobody to take turns with
  const auto period =
      std::clamp(milliseconds{1000} * functions, refresh_period, milliseconds{30'000});
  return is_calm && functions > 8 ? 2 * period : period;
}

std::optional<PciAddress> read_vf_address(const DeviceLink& link, zes_vf_handle_t vf) {
  zes_vf_exp2_capabilities_t capabilities{.stype = ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};
  const auto result = link.api().VFManagementExp.pfnGetVFCapabilitiesExp2(vf, &capabilities);
  if (result != ZE_RESULT_SUCCESS) return std::nullopt;
  return to_pci_address(capabilities.address);
}

FunctionState read_profile(const DeviceLink& link, std::uint32_t function) {
  zes_shim_profile_t found{.size = sizeof found};
  const auto result = link.sysman().get_profile(link.address(), function, &found);
  const auto missing = [&](zes_shim_topic_t topic) {
    return fail(link.sysman().why(
        result == ZE_RESULT_SUCCESS ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : result, topic,
        link.address(), function));
  };
  if (result != ZE_RESULT_SUCCESS) {
    const auto error = missing(ZES_SHIM_TOPIC_QUANTUM);
    return {.schedule = {error, error}, .vram_quota_bytes = error};
  }

  FunctionState profile{
      .schedule = {static_cast<std::uint32_t>(found.quantum_ms), printable(found.priority)},
      .vram_quota_bytes = found.vram_quota_bytes};
  auto& [quantum_ms, priority, preempt_timeout_us, keeps_idle_turn] = profile.schedule;
  if (found.preempt_timeout_us != ZES_SHIM_UNKNOWN) {
    preempt_timeout_us = static_cast<std::uint32_t>(found.preempt_timeout_us);
  }
  if (found.keeps_idle_turn != ZES_SHIM_UNKNOWN) keeps_idle_turn = found.keeps_idle_turn != 0;
  if (found.quantum_ms == ZES_SHIM_UNKNOWN) quantum_ms = missing(ZES_SHIM_TOPIC_QUANTUM);
  if (found.priority[0] == '\0') priority = missing(ZES_SHIM_TOPIC_PRIORITY);
  if (found.vram_quota_bytes == ZES_SHIM_UNKNOWN) {
    profile.vram_quota_bytes = missing(ZES_SHIM_TOPIC_VRAM_QUOTA);
  }
  return profile;
}

}  // namespace

Result<std::vector<FunctionState>> FunctionReader::list(DeviceLink& link) {
  const auto list_vfs = [&](std::uint32_t* count, zes_vf_handle_t* out) {
    return link.api().DeviceExp.pfnEnumEnabledVFExp(link.handle(), count, out);
  };
  std::uint32_t enabled = 0;
  const auto result = list_vfs(&enabled, nullptr);
  if (result != ZE_RESULT_SUCCESS) {
    known_.clear();
    return link.failure(result, ZES_SHIM_TOPIC_VF_ACTIVITY);
  }

  if (known_.size() != enabled + 1) {
    known_.assign(enabled + 1, {});
    known_.front().address = to_pci_address(*link.address());
    link.forget_reasons();
  }
  const auto unread = not_asked_for(Cause::unavailable);
  std::vector<FunctionState> functions(known_.size(),
                                       {.schedule = {unread, unread}, .vram_quota_bytes = unread});
  std::vector<zes_vf_handle_t> vfs;
  for (std::uint32_t number = 0; number <= enabled; ++number) {
    auto& address = known_[number].address;
    if (!address && vfs.empty()) enumerate(vfs, list_vfs);
    if (!address && number <= vfs.size()) address = read_vf_address(link, vfs[number - 1]);
    functions[number].address = address;
  }
  return functions;
}

// If the driver may not see one VF's holder, no other VF can be said to be free.
void FunctionReader::add_owners(DeviceLink& link, std::vector<FunctionState>& functions) {
  std::optional<Error> hidden;
  for (std::uint32_t number = 0; number < functions.size(); ++number) {
    zes_shim_owner_t found{.size = sizeof found};
    const auto result = link.sysman().get_owner(link.address(), number, &found);
    if (result == ZE_RESULT_SUCCESS && found.kind[0] != '\0') {
      *functions[number].owner =
          Owner{printable(found.kind), printable(found.name), printable(found.title)};
    } else if (result == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS && !hidden) {
      hidden = link.failure(result, ZES_SHIM_TOPIC_OWNER, number).value();
    }
  }
  for (std::uint32_t number = 1; hidden && number < functions.size(); ++number) {
    if (!*functions[number].owner) functions[number].owner = fail(*hidden);
  }
}

// They decide who gets a VF's stream, so they are never kept.
void FunctionReader::add_holders(DeviceLink& link, std::vector<FunctionState>& functions) {
  std::vector<zes_shim_holder_t> found;
  for (std::uint32_t number = 1; number < functions.size(); ++number) {
    const auto result = enumerate_sized(found, holder_room_, [&](auto* count, auto* out) {
      return link.sysman().get_holders(link.address(), number, count, out);
    });
    auto& holders = functions[number].holders;
    if (result != ZE_RESULT_SUCCESS) holders = link.failure(result, ZES_SHIM_TOPIC_OWNER, number);
    for (const auto& one : found) holders->push_back({one.pid, one.start_ticks, one.cgroup});
  }
}

void FunctionReader::add_profiles(const DeviceLink& link, std::vector<FunctionState>& functions,
                                  ProfileNeed need) {
  const auto now = Clock::now();
  const auto count = static_cast<std::uint32_t>(functions.size());
  const auto period = profiles_period(count, need != ProfileNeed::waits);
  for (std::uint32_t number = 0; number < count; ++number) {
    auto& [address, profile, since] = known_[number];
    if (!profile || (need != ProfileNeed::none && now >= since + period)) {
      // After a first or late reading of all, they fall due in turn, so that samples stay short.
      const bool is_on_time = profile && now < since + 2 * period;
      since = is_on_time ? now : now - period + period * (number + 1) / count;
      profile = read_profile(link, number);
    }
    functions[number].schedule = profile->schedule;
    functions[number].vram_quota_bytes = profile->vram_quota_bytes;
  }
}

}  // namespace zes::top
