#include "zes-top/source/device_reader.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace zes::top {

DeviceReader::DeviceReader(const Sysman& sysman, const SysmanDevice& device, Extras extras,
                           std::uint64_t generation)
    : link_{sysman, device.handle, device.pci},
      extras_{extras},
      generation_{generation},
      info_{.address = device.address()} {}

CardState DeviceReader::list() {
  identify();
  CardState card{.info = info_, .functions = functions(), .totals = not_asked_for()};
  if (!card.functions) return card;
  FunctionReader::add_owners(link_, *card.functions);
  functions_.add_profiles(link_, *card.functions, ProfileNeed::waits);
  return card;
}

CardState DeviceReader::read(bool is_in_view) {
  if (info_.name.empty()) identify();
  // A discontinuity in mid-reading would spoil the next interval as well as this one.
  CardState card;
  for (int tries = 0; tries < 3; ++tries) {
    const auto discontinuities = shim_device().discontinuities;
    card = read_counters();
    if (card.discontinuities == discontinuities) break;
  }

  const std::size_t functions = card.functions ? card.functions->size() : 1;
  // Its use takes two readings, so they begin before an engine is full, and end some time after.
  constexpr int lingering_readings = 10;
  calm_readings_ = totals_.is_calm() ? std::min(calm_readings_, lingering_readings) + 1 : 0;
  awaits_entitlements_ = extras_.entitlement && functions > 1 && card.totals &&
                         (extras_.calm_entitlement || calm_readings_ <= lingering_readings);
  if (card.totals && card.functions && functions == 1) {
    card.totals->entitled_us = fail(Cause::unsupported, "no VFs are enabled");
  }
  // Right after the activity, the driver need not read that again (N7).
  if (entitlements_opened_for_ == std::pair{functions, card.discontinuities})
    add_entitlements(card, {});

  const bool in_background = !is_in_view && totals_.is_calm();
  if (extras_.sensors) card.sensors = sensors_.read(link_, in_background);
  card.processes = extras_.processes ? read_processes() : not_asked_for(Cause::unavailable);
  if (card.totals || card.processes) {
    card.source = source(card.totals ? ZES_SHIM_TOPIC_ENGINE_ACTIVITY : ZES_SHIM_TOPIC_PROCESSES);
  }
  if (extras_.sensors) settings_.add_to(card.sensors, link_, extras_.all_settings);
  // Owners can take long to find, so they come after what is timed.
  if (card.functions) add_details(*card.functions, in_background);
  return card;
}

void DeviceReader::add_details(std::vector<FunctionState>& functions, bool in_background) {
  FunctionReader::add_owners(link_, functions);
  if (extras_.holders) functions_.add_holders(link_, functions);
  if (!extras_.profiles) return;
  const auto calm_need = in_background ? ProfileNeed::none : ProfileNeed::shown;
  functions_.add_profiles(link_, functions, totals_.is_calm() ? calm_need : ProfileNeed::waits);
}

void DeviceReader::add_entitlements(CardState& card, const std::optional<Error>& shortage) {
  if (!std::exchange(awaits_entitlements_, false)) return;
  auto& totals = *card.totals;
  totals.entitled_us = totals.function_busy_us.and_then([&](const FunctionTimes& /*busy_us*/) {
    return shortage ? fail(*shortage) : totals_.read_entitlements(link_, totals);
  });
  entitlements_opened_for_.reset();
  if (totals.entitled_us) entitlements_opened_for_ = {card.functions->size(), card.discontinuities};
}

CardState DeviceReader::read_counters() {
  CardState card{.info = info_,
                 .generation = generation_,
                 .engines = totals_.engines(link_),
                 .functions = functions()};
  card.totals = card.engines.and_then([&](const auto& /*ids*/) {
    return totals_.read(link_, card.functions.map([](const auto& all) { return all.size(); }));
  });
  const auto device = shim_device();
  card.discontinuities = device.discontinuities;
  card.unobserved_us = device.unobserved_us;
  if (device.state == ZES_SHIM_STATE_ASLEEP) card.power = PowerState::asleep;
  if (device.state == ZES_SHIM_STATE_UNOBSERVED) card.power = PowerState::unobserved;
  if (device.state == ZES_SHIM_STATE_LOST &&
      (card.functions || card.functions.error().cause != Cause::lost)) {
    card.functions = fail(Cause::lost, "the device is unbound or removed");
    if (card.totals) card.totals = fail(card.functions.error());
  }
  return card;
}

void DeviceReader::identify() {
  zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  link_.api().Device.pfnGetProperties(handle(), &properties);
  zes_pci_properties_t pci{.stype = ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
  link_.api().Device.pfnPciGetProperties(handle(), &pci);
  const auto& core = properties.core;
  info_ = {.address = info_.address,
           .vendor_id = static_cast<std::uint16_t>(core.vendorId),
           .device_id = static_cast<std::uint16_t>(core.deviceId),
           // Sysman tells it only as part of the UUID.
           .revision = static_cast<std::uint16_t>(core.uuid.id[4] + core.uuid.id[5] * 256),
           .driver = printable(shim_device().driver),
           .name = printable(core.name),
           .integrated = (core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0,
           .tiles = std::max(1U, properties.numSubdevices),
           .link = to_link(pci.maxSpeed)};
}

Result<std::vector<ProcessState>> DeviceReader::read_processes() {
  std::vector<zes_shim_process_t> found;
  const auto result = enumerate_sized(found, process_room_, [&](auto* count, auto* out) {
    return link_.sysman().get_processes(link_.address(), count, out);
  });
  if (result != ZE_RESULT_SUCCESS) return link_.failure(result, ZES_SHIM_TOPIC_PROCESSES);

  const auto known = [](std::uint64_t number) {
    return number == ZES_SHIM_UNKNOWN ? std::nullopt : std::optional{number};
  };
  std::vector<ProcessState> processes;
  processes.reserve(found.size());
  for (const auto& process : found) {
    processes.push_back({process.pid, printable(process.name), known(process.memory_bytes),
                         process.since_us, process.timestamp_us});
    auto& state = processes.back();
    std::ranges::transform(process.busy_us, state.busy_us.begin(), known);
    std::ranges::copy(process.engines, state.engines.begin());
    state.function = process.function;
    state.resident_bytes = known(process.resident_bytes);
    if (process.owner_kind[0] != '\0')
      state.owner = {process.owner_kind, process.owner_name, process.owner_title};
  }
  return processes;
}

const std::string& DeviceReader::source(zes_shim_topic_t topic) {
  auto& known = sources_[topic];
  zes_shim_status_t status{.size = sizeof status};
  if (known.empty() &&
      link_.sysman().explain(link_.address(), topic, 0, &status) == ZE_RESULT_SUCCESS) {
    known = printable(status.source);
  }
  return known;
}

// It answers for every device that was ever listed.
zes_shim_device_t DeviceReader::shim_device() const {
  zes_shim_device_t device{.size = sizeof device};
  link_.sysman().get_device(link_.address(), &device);
  return device;
}

}  // namespace zes::top
