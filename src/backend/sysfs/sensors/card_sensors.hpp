#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {

// It reads nothing yet. Finding the sensors, and reading any of them, can wake the card.
std::unique_ptr<Sensors> make_sensors(const Host& host, const PciFunction& function,
                                      const CardInfo& card);

// For Card::source. Empty for a quantity that is no sensor's.
std::string_view sensor_source(Quantity quantity);

}  // namespace zes::sysfs
