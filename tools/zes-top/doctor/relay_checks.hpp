#pragma once

#include <span>
#include <vector>

#include "backend/relay/ports.hpp"
#include "zes-top/doctor/checklist.hpp"
#include "zes-top/doctor/gpus.hpp"

namespace zes::top::doctor {

// One for each of a guest's ports.
std::vector<Check> check_ports(const sysfs::Dir& root, std::span<const relay::Port> ports);

// For a VF that has a port, and that the library does not list.
Check check_silent_relay(const Sysman& sysman);

}  // namespace zes::top::doctor
