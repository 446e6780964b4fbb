#pragma once

#include <span>

#include "backend/sysfs/host.hpp"
#include "zes-top/doctor/gpus.hpp"
#include "zes-top/doctor/tar.hpp"

// A tree for ZES_SHIM_ROOT. Only what is listed here gets in, so a kernel's new file cannot leak.
namespace zes::top::doctor {

// The cards' sysfs files, the host's settings, and answers.txt for what no file holds.
void capture_machine(Tar& tar, const sysfs::Host& host, std::span<const Gpu> cards);

// The processes that hold one of the cards or their VFs, under made-up pids and names.
void capture_processes(Tar& tar, const sysfs::Dir& root, std::span<const Gpu> cards);

// A card's PF, and then its enabled VFs.
std::vector<sysfs::PciFunction> functions_of(const sysfs::Dir& root, const Gpu& card);

}  // namespace zes::top::doctor
