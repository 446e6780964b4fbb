#include "zes-top/source/function_reader.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace zes::top {
namespace {

using std::chrono::milliseconds;

milliseconds profiles_period(std::uint32_t functions) {
  return std::clamp(milliseconds{1000} * functions, refresh_period, milliseconds{30'000});
}

milliseconds owners_period(std::uint32_t functions) {
  return std::min(milliseconds{80} * functions, milliseconds{2500});
}

std::optional<PciAddress> read_vf_address(const DeviceLink& link, zes_vf_handle_t vf) {
  zes_vf_exp2_capabilities_t capabilities{.stype = ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};
  const auto result = link.api().VFManagementExp.pfnGetVFCapabilitiesExp2(vf, &capabilities);
  if (result != ZE_RESULT_SUCCESS) return std::nullopt;
  return to_pci_address(capabilities.address);
}

Profile read_profile(const DeviceLink& link, std::uint32_t function) {
  zes_shim_profile_t found{.size = sizeof found};
  const auto result = link.sysman().get_profile(link.address(), function, &found);
  const auto missing = [&](zes_shim_topic_t topic) {
    return fail(link.sysman().why(
        result == ZE_RESULT_SUCCESS ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : result, topic,
        link.address(), function));
  };
  if (result != ZE_RESULT_SUCCESS) {
    const auto error = missing(ZES_SHIM_TOPIC_QUANTUM);
    return {error, error, error};
  }

  Profile profile{found.quantum_ms, printable(found.priority), found.vram_quota_bytes};
  if (found.quantum_ms == ZES_SHIM_UNKNOWN) profile.quantum_ms = missing(ZES_SHIM_TOPIC_QUANTUM);
  if (found.priority[0] == '\0') profile.priority = missing(ZES_SHIM_TOPIC_PRIORITY);
  if (found.vram_quota_bytes == ZES_SHIM_UNKNOWN) {
    profile.vram_quota_bytes = missing(ZES_SHIM_TOPIC_VRAM_QUOTA);
  }
  return profile;
}

}  // namespace

Result<std::vector<FunctionIdentity>> FunctionReader::list(DeviceLink& link) {
  std::vector<zes_vf_handle_t> vfs;
  const auto result = enumerate(vfs, [&](std::uint32_t* count, zes_vf_handle_t* out) {
    return link.api().DeviceExp.pfnEnumEnabledVFExp(link.handle(), count, out);
  });
  if (result != ZE_RESULT_SUCCESS) {
    known_.clear();
    return link.failure(result, ZES_SHIM_TOPIC_VF_ACTIVITY);
  }

  const auto count = static_cast<std::uint32_t>(vfs.size() + 1);
  const bool changed = known_.size() != count;
  if (changed) {
    known_.assign(count, {});
    link.forget_reasons();
  }
  const auto now = std::chrono::steady_clock::now();
  const auto period = profiles_period(count);
  std::vector<FunctionIdentity> functions;
  for (std::uint32_t number = 0; number < count; ++number) {
    auto& known = known_[number];
    if (now >= known.expiry) {
      known = {.expiry = now + (changed ? period * (number + 1) / count : period)};
    }
    if (!known.address) {
      known.address =
          number == 0 ? to_pci_address(*link.address()) : read_vf_address(link, vfs[number - 1]);
    }
    functions.push_back({.number = number, .address = known.address});
  }
  return functions;
}

std::vector<Profile> FunctionReader::profiles(const DeviceLink& link) {
  std::vector<Profile> profiles;
  profiles.reserve(known_.size());
  for (std::uint32_t number = 0; number < known_.size(); ++number) {
    auto& profile = known_[number].profile;
    if (!profile) profile = read_profile(link, number);
    profiles.push_back(*profile);
  }
  return profiles;
}

std::optional<Error> FunctionReader::add_owners(DeviceLink& link,
                                                std::vector<FunctionIdentity>& functions) {
  if (owners_.by_function.size() != functions.size() ||
      std::chrono::steady_clock::now() >= owners_.expiry) {
    owners_ = read_owners(link, static_cast<std::uint32_t>(functions.size()));
  }
  for (auto& function : functions) function.owner = owners_.by_function[function.number];
  return owners_.problem;
}

FunctionReader::KnownOwners FunctionReader::read_owners(DeviceLink& link, std::uint32_t functions) {
  KnownOwners owners{.expiry = std::chrono::steady_clock::now() + owners_period(functions)};
  for (std::uint32_t number = 0; number < functions; ++number) {
    auto& owner = owners.by_function.emplace_back();
    zes_shim_owner_t found{.size = sizeof found};
    const auto result = link.sysman().get_owner(link.address(), number, &found);
    if (result == ZE_RESULT_SUCCESS && found.kind[0] != '\0') {
      owner = {printable(found.kind), printable(found.name)};
    } else if (result == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS && !owners.problem) {
      owners.problem = link.failure(result, ZES_SHIM_TOPIC_OWNER, number).value();
    }
  }
  return owners;
}

}  // namespace zes::top
