#pragma once

#include <sys/resource.h>

#include <span>

#include "zes-top/doctor/checklist.hpp"
#include "zes-top/doctor/gpus.hpp"

namespace zes::top::doctor {

// `limit` is the descriptor limit that zes-top was started with.
Section check_host(const sysfs::Dir& root, std::span<const Gpu> cards, const rlimit& limit);

// Only what bears on numbers that are not measured on this machine.
Section check_other_backend(const sysfs::Dir& root, const std::string& backend);

// "6.16.3" of "6.16.3-mine", whose end a builder chooses. Empty if unknown.
std::string kernel_version(const sysfs::Dir& root);

}  // namespace zes::top::doctor
