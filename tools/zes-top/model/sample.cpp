#include "zes-top/model/sample.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace zes::top {

Result<double> elapsed_between(std::uint64_t before_us, std::uint64_t after_us) {
  constexpr std::uint64_t least_us = 1000;
  if (after_us < before_us + least_us) {
    return fail(Cause::unavailable, "next to no time passed between readings");
  }
  return static_cast<double>(after_us - before_us);
}

Share share_between(BusyTime before, BusyTime after) {
  return elapsed_between(before.timestamp_us, after.timestamp_us).map([&](double elapsed_us) {
    return std::min(1.0, static_cast<double>(after.busy_us - before.busy_us) / elapsed_us);
  });
}

std::string_view state_name(DeviceState state) {
  constexpr std::array names{"observed", "asleep", "unobserved", "lost"};
  return names.at(static_cast<std::size_t>(state));
}

std::optional<std::size_t> busiest(const std::vector<Share>& shares) {
  std::optional<std::size_t> best;
  for (std::size_t index = 0; index < shares.size(); ++index) {
    if (shares[index] && (!best || *shares[index] > *shares[*best])) best = index;
  }
  return best;
}

double peak(const std::vector<Share>& shares) {
  const auto best = busiest(shares);
  return best ? *shares[*best] : -1;
}

Share entitlement_use(const FunctionSample& function) {
  const auto& uses = function.entitlement_use;
  if (uses.empty()) return fail(Cause::unsupported, "entitlement is not measured");
  return uses.at(function.mark ? function.mark->engine : busiest(uses).value_or(0));
}

std::optional<Share> class_share(const std::vector<EngineId>& engines,
                                 const std::vector<Share>& shares, EngineClass engine_class) {
  double sum = 0;
  int members = 0;
  for (std::size_t index = shares.size(); index-- > 0;) {
    if (engines[index].engine_class != engine_class) continue;
    if (!shares[index]) return shares[index];
    sum += *shares[index];
    ++members;
  }
  return members == 0 ? std::nullopt : std::optional{Share{sum / members}};
}

std::optional<Share> find_share(const ClassShares& shares, EngineClass engine_class) {
  const auto found = std::ranges::find(shares, engine_class, &ClassShares::value_type::first);
  return found == shares.end() ? std::nullopt : std::optional{found->second};
}

ClassShares by_class(const std::vector<EngineId>& engines, const std::vector<Share>& shares) {
  ClassShares means;
  means.reserve(engine_classes.size());
  for (const auto engine_class : engine_classes) {
    if (auto mean = class_share(engines, shares, engine_class))
      means.emplace_back(engine_class, std::move(*mean));
  }
  return means;
}

void add_known(ClassShares& sums, const ClassShares& more) {
  for (const auto& [engine_class, share] : more) {
    const auto sum =
        std::ranges::lower_bound(sums, engine_class, {}, &ClassShares::value_type::first);
    if (sum == sums.end() || sum->first != engine_class) {
      sums.emplace(sum, engine_class, share);
    } else if (share) {
      sum->second = std::min(1.0, sum->second.value_or(0) + *share);
    }
  }
}

bool has_value(const Sample& sample) {
  return std::ranges::any_of(sample.devices, [](const DeviceSample& device) {
    return (device.partial && !device.processes->empty()) ||
           std::ranges::any_of(device.busy, [](const Share& share) { return share.has_value(); });
  });
}

Error explain_no_value(const Sample& sample) {
  if (sample.absence) return {Cause::unavailable, sample.absence->reason, sample.absence->remedy};
  std::string text = "no engine data";
  for (const auto& device : sample.devices) {
    const auto error = device.busy.empty() ? device.problem : device.busy.front().error();
    if (!error) continue;
    const auto address = device.identity.address.str();
    const bool names_device = error->reason.find(address) != std::string::npos;
    text += '\n' + (names_device ? error->reason : fmt::format("{}: {}", address, error->reason));
    if (!error->remedy.empty()) text += "\n  " + error->remedy;
  }
  return {Cause::unavailable, text};
}

}  // namespace zes::top
