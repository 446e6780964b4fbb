#include "zes-top/doctor/patient.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "backend/sysfs/discovery.hpp"
#include "support/text.hpp"
#include "zes-top/device_reader.hpp"

namespace zes::top::doctor {
namespace {

struct Candidate {
  std::optional<sysfs::PciFunction> pci;
  zes_device_handle_t handle = nullptr;
  zes_pci_address_t address{};
};

using Candidates = std::map<PciAddress, Candidate>;

Candidates list_candidates(const Sysman& sysman, const std::optional<sysfs::Dir>& root) {
  std::vector<zes_device_handle_t> handles;
  enumerate(handles, [&](std::uint32_t* count, zes_device_handle_t* out) {
    return sysman.api.Device.pfnGet(sysman.driver, count, out);
  });
  Candidates found;
  for (auto* handle : handles) {
    zes_pci_properties_t pci{.stype = ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
    if (sysman.api.Device.pfnPciGetProperties(handle, &pci) != ZE_RESULT_SUCCESS) continue;
    found[to_pci_address(pci.address)] = {.handle = handle, .address = pci.address};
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

bool has_vf_at(const Sysman& sysman, const Candidate& card, const PciAddress& address) {
  if (card.handle == nullptr) return false;
  const auto functions = DeviceReader{sysman, card.handle, card.address}.functions();
  return functions &&
         std::ranges::any_of(*functions, [&](const auto& vf) { return vf.address == address; });
}

// An index counts only the cards that the monitor shows.
Result<PciAddress> find_chosen(const Sysman& sysman, const Candidates& cards,
                               const DeviceChoice& choice) {
  const auto* wanted = std::get_if<PciAddress>(&choice);
  std::string known;
  std::uint32_t index = 0;
  for (const auto& [address, card] : cards) {
    if (wanted ? address == *wanted || has_vf_at(sysman, card, *wanted)
               : card.handle != nullptr && choice == DeviceChoice{index++}) {
      return address;
    }
    known += (known.empty() ? "choose from " : ", ") + address.str();
  }
  return fail(Cause::unavailable,
              wanted ? fmt::format("no GPU or VF at {}", wanted->str()) : "no GPU has that index",
              known);
}

Result<std::string> ask_for_source(const Sysman& sysman, const Candidate& card,
                                   zes_shim_topic_t topic) {
  zes_shim_status_t status{.size = sizeof status};
  auto result = sysman.explain(&card.address, topic, 0, &status);
  if (result == ZE_RESULT_SUCCESS) result = status.result;
  if (result != ZE_RESULT_SUCCESS) return fail(sysman.why(result, topic, &card.address));
  return printable(status.source);
}

Answers ask(const Sysman& sysman, const Candidate& card) {
  auto reading = DeviceReader{sysman, card.handle, card.address}.read();
  return {std::move(reading.identity), std::move(reading.functions),
          ask_for_source(sysman, card, ZES_SHIM_TOPIC_ENGINE_ACTIVITY),
          ask_for_source(sysman, card, ZES_SHIM_TOPIC_VF_ACTIVITY)};
}

}  // namespace

Result<std::vector<Patient>> find_patients(const Sysman& sysman,
                                           const std::optional<sysfs::Dir>& root,
                                           const std::optional<DeviceChoice>& choice) {
  auto candidates = list_candidates(sysman, root);
  if (choice && !candidates.empty()) {
    const auto chosen = find_chosen(sysman, candidates, *choice);
    if (!chosen) return fail(chosen.error());
    std::erase_if(candidates, [&](const auto& entry) { return entry.first != *chosen; });
  }

  std::vector<Patient> patients;
  for (const auto& [address, card] : candidates) {
    auto& patient = patients.emplace_back(Patient{address, card.pci});
    if (card.handle != nullptr) patient.answers = ask(sysman, card);
  }
  return patients;
}

}  // namespace zes::top::doctor
