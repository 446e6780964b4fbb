#pragma once

#include "backend/sysfs/host.hpp"
#include "zes-top/doctor/checklist.hpp"
#include "zes-top/doctor/gpus.hpp"

namespace zes::top::doctor {

Section check_card(const Sysman& sysman, const sysfs::Host& host, const Gpu& card);

// Whether a virtual machine has the whole card, which is somebody's choice and no fault.
bool is_passed_through(const Gpu& card);

}  // namespace zes::top::doctor
