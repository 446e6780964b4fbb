#include "backend/sysfs/sensors/card_sensors.hpp"

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/sensors/gt_clocks.hpp"
#include "backend/sysfs/sensors/hwmon.hpp"
#include "backend/sysfs/sensors/memory_regions.hpp"

namespace zes::sysfs {
namespace {

class CardSensors final : public Sensors {
 public:
  CardSensors(Host host, PciFunction pci, CardInfo card)
      : host_{std::move(host)}, pci_{std::move(pci)}, card_{std::move(card)} {}

  Result<std::vector<ClockSensor>> clocks() override {
    return unless_vf(is_xe() ? find_xe_clocks(pci_) : find_i915_clocks(pci_, card_.tiles));
  }

  Result<std::vector<MemorySensor>> memories() override {
    return find_memories(host_, pci_, is_xe() ? query_xe_regions : query_i915_regions);
  }

  Result<std::vector<EnergySensor>> energy_meters() override {
    return unless_vf(find_energy_meters(pci_, card_));
  }

  Result<std::vector<TemperatureSensor>> thermometers() override {
    return unless_vf(find_thermometers(pci_, card_));
  }

 private:
  bool is_xe() const { return card_.driver == "xe"; }

  // No other kernel would give a VF these sensors.
  template <typename Found>
  Found unless_vf(Found found) const {
    if (found || found.error().cause != Cause::unsupported || !is_guest_vf(host_.root, pci_)) {
      return found;
    }
    return fail(Cause::unsupported, found.error().reason + guest_vf_clause,
                "measure it on the host");
  }

  Host host_;
  PciFunction pci_;
  CardInfo card_;
};

}  // namespace

std::unique_ptr<Sensors> make_sensors(const Host& host, const PciFunction& function,
                                      const CardInfo& card) {
  return std::make_unique<CardSensors>(host, function, card);
}

std::string_view sensor_source(Quantity quantity) {
  switch (quantity) {
    case Quantity::clock: return "sysfs";
    case Quantity::memory: return "drm-query";
    case Quantity::energy:
    case Quantity::temperature: return "hwmon";
    default: return {};
  }
}

}  // namespace zes::sysfs
