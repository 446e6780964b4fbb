#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "zes-top/doctor/checklist.hpp"
#include "zes-top/doctor/gpus.hpp"

// The checks that hold under any kernel driver. A driver brings its own through KernelDriver.
namespace zes::top::doctor {

// `limit` is the descriptor limit that zes-top was started with.
Section check_host(const sysfs::Dir& root, std::span<const Gpu> cards, const rlimit& limit);

// Only what bears on numbers that are not measured on this machine.
Section check_other_backend(const sysfs::Dir& root, const std::string& backend);

// For a user who gets the numbers from the service.
Section check_host_service(const sysfs::Dir& root);

// "6.16.3" of "6.16.3-mine", whose end a builder chooses. Empty if unknown.
std::string kernel_version(const sysfs::Dir& root);

Section check_card(const Sysman& sysman, const sysfs::Host& host, const Gpu& card);

// Whether a virtual machine has the whole card, which is somebody's choice and no fault.
bool is_passed_through(const Gpu& card);

// One for each of a guest's ports.
std::vector<Check> check_ports(const sysfs::Dir& root, std::span<const relay::Port> ports);

// A bit for each capability, as setcap takes them: "cap_sys_ptrace,cap_perfmon=ep".
std::string setcap_text(std::uint64_t capabilities);

// Commands for this distribution. One is empty where no package is known to help.
struct Upgrades {
  std::string kernel;
  std::string firmware;
  std::string loader;
};

Upgrades find_upgrades(const sysfs::Dir& root);

}  // namespace zes::top::doctor
