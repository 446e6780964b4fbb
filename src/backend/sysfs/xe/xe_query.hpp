#pragma once

#include <cstdint>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/sensors/card_sensors.hpp"
#include "support/engine_id.hpp"

namespace zes::sysfs {

struct XeEngine {
  EngineId id;
  // How xe and its PMU name the engine. Instances count per GT, and a tile can have two GTs.
  std::uint16_t gt = 0;
  std::uint16_t gt_instance = 0;
  std::uint32_t clock_hz = 0;  // 0 is unknown
};

// Sorts the engines, and numbers them within their tile and class.
void number_xe_engines(std::vector<XeEngine>& engines);

// Asks the render node, which wakes the card, and closes it again. The result is sorted by id.
Result<std::vector<XeEngine>> query_xe_engines(const Host& host, const PciFunction& function);

RegionQuery query_xe_regions;

bool is_xe_wedged(const RenderNode& node);

}  // namespace zes::sysfs
