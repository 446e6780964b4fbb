#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <memory>
#include "backend/relay/ports.hpp"
#include "backend/sysfs/kernel_driver.hpp"
#include "zes-top/model/sample.hpp"
#include "zes-top/source/device_choice.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top::doctor {

// What the library answers about a card, as it would to the monitor.
struct LibraryAnswers {
  DeviceIdentity identity;
  std::vector<FunctionIdentity> functions;  // the PF, then each VF
  Result<std::string> activity;             // its source
  Result<std::string> vf_activity;
  std::vector<Error> lost_shares;        // why some are missing, although the counters can be read
  std::vector<std::uint32_t> unlimited;  // the functions whose quantum is
  SensorSamples sensors;

  std::uint32_t vfs() const { return static_cast<std::uint32_t>(functions.size()) - 1; }
};

// An Intel GPU, whatever its driver.
struct Gpu {
  PciAddress address;
  std::optional<sysfs::PciFunction> pci;  // none if it is not measured on this machine
  std::optional<LibraryAnswers> answers;  // none if the library does not list it

  bool has_data() const {
    return answers && answers->activity && answers->vf_activity && answers->lost_shares.empty();
  }

  // Null unless the library measures it on this machine.
  std::unique_ptr<sysfs::KernelDriver> make_driver(const sysfs::Host& host) const {
    const auto* kind = pci && answers ? sysfs::find_driver_kind(answers->identity.driver) : nullptr;
    return kind != nullptr ? kind->make(host, *pci) : nullptr;
  }
};

// In order of address. `root` is none if no card is measured here, and the VFs of `ports` are not.
// Only a wrong choice is an error.
Result<std::vector<Gpu>> find_gpus(const Sysman& sysman, const std::optional<sysfs::Dir>& root,
                                   std::span<const relay::Port> ports,
                                   const std::optional<DeviceChoice>& choice);

}  // namespace zes::top::doctor
