#pragma once

#include "backend/sysfs/host.hpp"
#include "zes-top/doctor/checklist.hpp"
#include "zes-top/doctor/patient.hpp"

namespace zes::top::doctor {

Section check_card(const Sysman& sysman, const sysfs::Host& host, const Patient& card);

// Whether a virtual machine has the whole card, which is somebody's choice and no fault.
bool is_passed_through(const Patient& card);

}  // namespace zes::top::doctor
