#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/pci_function.hpp"

// Energy and temperature. Both drivers offer them for discrete cards only.
namespace zes::sysfs {

Result<std::vector<EnergySensor>> find_energy_meters(const PciFunction& function,
                                                     const CardInfo& card);
Result<std::vector<TemperatureSensor>> find_thermometers(const PciFunction& function,
                                                         const CardInfo& card);

}  // namespace zes::sysfs
