#include "zes-top/doctor/gpus.hpp"

#include <algorithm>
#include <map>
#include <thread>

#include "backend/sysfs/gpu_kind.hpp"
#include "support/text.hpp"
#include "zes-top/model/sampler.hpp"
#include "zes-top/source/device_reader.hpp"

namespace zes::top::doctor {
namespace {

struct Candidate {
  std::optional<sysfs::PciFunction> pci;
  zes_device_handle_t handle = nullptr;
  zes_pci_address_t address{};
};

using Candidates = std::map<PciAddress, Candidate>;

Candidates list_candidates(const Sysman& sysman, const std::optional<sysfs::Dir>& root) {
  Candidates found;
  for (const auto& device : sysman.devices()) {
    found[device.address()] = {.handle = device.handle, .address = device.pci};
  }
  if (!root) return found;

  using Functions = std::vector<sysfs::PciFunction>;
  for (const auto& function : sysfs::PciFunction::list(*root).value_or(Functions{})) {
    const bool is_card =
        sysfs::is_intel_gpu(function).value_or(false) && !function.has_parent_function();
    if (is_card || found.contains(function.address())) found[function.address()].pci = function;
  }
  return found;
}

std::vector<PciAddress> unknown_to_sysman(const Candidates& cards) {
  std::vector<PciAddress> addresses;
  for (const auto& [address, card] : cards) {
    if (card.handle == nullptr) addresses.push_back(address);
  }
  return addresses;
}

Result<std::string> ask_for_source(const Sysman& sysman, const Candidate& card,
                                   zes_shim_topic_t topic) {
  zes_shim_status_t status{.size = sizeof status};
  auto result = sysman.explain(&card.address, topic, 0, &status);
  if (result == ZE_RESULT_SUCCESS) result = status.result;
  if (result != ZE_RESULT_SUCCESS) return fail(sysman.why(result, topic, &card.address));
  return printable(status.source);
}

// Only a pair of readings shows a counter that is stuck, or that claims more than the time.
std::vector<Error> watch_shares(DeviceReader& reader, CardState before) {
  constexpr int most_intervals = 3;  // a jump, as at the firmware's first write, spoils one
  for (int interval = 0; interval < most_intervals; ++interval) {
    std::this_thread::sleep_for(std::chrono::milliseconds{250});
    auto after = reader.read();
    if (after.discontinuities != before.discontinuities) {
      before = std::move(after);
      continue;
    }
    std::vector<Error> stuck;
    for (const auto& function : sample_between(&before, after).functions) {
      for (const auto engine : function.stuck_engines)
        stuck.push_back(function.busy[engine].error());
    }
    return stuck;
  }
  return {{Cause::failed, "the counters keep jumping, or claim more than all the time",
           "please file a bug report with a capture"}};
}

LibraryAnswers ask(const Sysman& sysman, const Candidate& card) {
  DeviceReader reader{sysman, {card.handle, card.address}, {.all_settings = true}};
  const auto reading = reader.read();
  auto lost = card.pci && reading.totals ? watch_shares(reader, reading) : std::vector<Error>{};
  const auto sample = sample_between(nullptr, reading);
  std::vector<FunctionIdentity> functions(sample.functions.size());
  std::ranges::transform(sample.functions, functions.begin(), &FunctionSample::identity);
  std::vector<std::uint32_t> unlimited;
  for (const auto& function : sample.functions) {
    if (function.profile.quantum_ms == 0U) unlimited.push_back(function.identity.number);
  }
  return {sample.identity,
          std::move(functions),
          ask_for_source(sysman, card, ZES_SHIM_TOPIC_ENGINE_ACTIVITY),
          ask_for_source(sysman, card, ZES_SHIM_TOPIC_VF_ACTIVITY),
          std::move(lost),
          std::move(unlimited),
          sample.sensors};
}

}  // namespace

Result<std::vector<Gpu>> find_gpus(const Sysman& sysman, const std::optional<sysfs::Dir>& root,
                                   std::span<const relay::Port> ports,
                                   const std::optional<DeviceChoice>& choice) {
  auto candidates = list_candidates(sysman, root);
  for (const auto& port : ports) {
    if (!port.vfs.empty()) candidates[port.vfs.front()].pci.reset();
  }
  if (choice && !candidates.empty()) {
    const auto chosen = resolve_choice(sysman, *choice, unknown_to_sysman(candidates));
    if (!chosen) return fail(chosen.error());
    std::erase_if(candidates, [&](const auto& entry) { return entry.first != *chosen; });
  }

  std::vector<Gpu> gpus;
  for (const auto& [address, card] : candidates) {
    auto& gpu = gpus.emplace_back(Gpu{address, card.pci});
    if (card.handle != nullptr) gpu.answers = ask(sysman, card);
  }
  return gpus;
}

}  // namespace zes::top::doctor
