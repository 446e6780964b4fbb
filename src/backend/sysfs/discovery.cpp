#include "backend/sysfs/discovery.hpp"

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/sensors/card_sensors.hpp"

namespace zes::sysfs {
namespace {

constexpr std::uint32_t display_class = 0x03;

}  // namespace

Result<bool> is_intel_gpu(const PciFunction& function) {
  const auto is_display = [](auto code) { return code >> 16U == display_class; };
  const auto is_intel = [](auto vendor) { return vendor == intel_vendor_id; };
  const auto& dir = function.dir();
  auto display = unless_unreadable(dir.read_number<std::uint32_t>("class").map(is_display), false);
  if (!display || !*display) return display;
  return unless_unreadable(dir.read_number<std::uint16_t>("vendor").map(is_intel), false);
}

bool looks_like_passed_vf(const Dir& root, const PciFunction& function) {
  if (!is_intel_gpu(function).value_or(false) || function.has_parent_function()) return false;
  if (find_driver_kind(function.driver()) != nullptr) return is_guest_vf(root, function);
  return !function.dir().has("sriov_totalvfs");
}

Error explain_driver(const PciFunction& gpu) {
  const auto subject = fmt::format("the Intel GPU at {}", gpu.address().str());
  const auto driver = gpu.driver();
  const auto supported = driver_names(" or ");
  if (driver.empty()) {
    return {
        Cause::unavailable, fmt::format("{} has no driver", subject),
        fmt::format("load {} with modprobe, and see the kernel log if neither binds", supported)};
  }
  if (find_driver_kind(driver) != nullptr) {
    return {Cause::unavailable, fmt::format("{} got its driver just now", subject), "try again"};
  }
  const auto bound = fmt::format("{} is bound to {}", subject, printable(driver));
  if (is_vfio_driver(driver)) {
    return {Cause::unavailable, bound + ", which hands it to a virtual machine",
            "measure it in that machine, or bind it to " + supported};
  }
  return {Cause::unsupported, bound + ", which is not supported",
          fmt::format("bind it to {}, if one of them supports it", supported)};
}

std::vector<PciFunction> select_gpus(std::span<const PciFunction> functions) {
  std::vector<PciFunction> gpus;
  for (const auto& function : functions) {
    // These drivers bind to nothing but Intel GPUs. Going by their name costs one system call for
    // each of a server's hundreds of functions, and no damaged file can hide a card.
    if (find_driver_kind(function.driver()) == nullptr || function.has_parent_function()) continue;
    // A VF that is being disabled loses its physfn link before its driver (drivers/pci/iov.c).
    // It would come right after its PF.
    if (gpus.empty() || !gpus.back().reserves(function.address())) {
      gpus.push_back(function);
    }
  }
  return gpus;
}

Result<Error> explain_absence(std::span<const PciFunction> functions) {
  std::vector<Error> findings;
  for (const auto& function : functions) {
    const auto gpu = is_intel_gpu(function);
    if (!gpu) return fail(gpu.error());
    if (*gpu && !function.has_parent_function()) findings.push_back(explain_driver(function));
  }
  if (findings.empty()) {
    return Error{Cause::unavailable, "there is no Intel GPU on the PCI bus",
                 "check that lspci lists one; a virtual machine needs one passed in"};
  }
  auto absence = findings.front();
  for (const auto& other : std::span{findings}.subspan(1)) {
    absence.reason += ", and " + other.reason;
  }
  return absence;
}

Result<std::shared_ptr<SysfsCard>> make_card(const Host& host, const PciFunction& function) {
  const auto* known = find_driver_kind(function.driver());
  if (known == nullptr) return nullptr;
  auto driver = known->make(host, function);

  const auto device_id = unless_unreadable(function.dir().read_number<std::uint16_t>("device"), 0);
  if (!device_id) return fail(device_id.error());
  const auto revision = unless_unreadable(function.dir().read_number<std::uint8_t>("revision"), 0);
  if (!revision) return fail(revision.error());
  const auto link = function.link();
  if (!link) return fail(link.error());
  const auto tiles = unless_unreadable(driver->tiles(), 1);
  if (!tiles) return fail(tiles.error());

  CardInfo info{.address = function.address(),
                .vendor_id = intel_vendor_id,
                .device_id = *device_id,
                .revision = *revision,
                .driver = std::string{known->name},
                .integrated = is_integrated(function, *device_id),
                .tiles = *tiles,
                .link = *link};
  auto sensors = make_sensors(host, function, info, driver->sensor_layout(info));
  return std::make_shared<SysfsCard>(std::move(info), function, std::move(driver),
                                     DrmClients{host.processes}, Owners{host, function},
                                     std::move(sensors));
}

}  // namespace zes::sysfs
