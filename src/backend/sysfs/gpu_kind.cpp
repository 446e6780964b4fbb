#include "backend/sysfs/gpu_kind.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/core.h>

#include "backend/sysfs/kernel_driver.hpp"

namespace zes::sysfs {
namespace {

constexpr std::uint32_t display_class = 0x03;

struct DeviceIds {
  std::uint16_t first;
  std::uint16_t last;
};

// Families as in Linux's include/drm/intel/pciids.h. A VF has its PF's id.
constexpr std::array graphics_card_ids{DeviceIds{0x4900, 0x49ff},   // DG1
                                       DeviceIds{0x5600, 0x56ff},   // Alchemist, Flex
                                       DeviceIds{0xe200, 0xe2ff}};  // Battlemage
constexpr std::array accelerator_ids{DeviceIds{0x0b00, 0x0bff},     // Max
                                     DeviceIds{0x6740, 0x675f}};    // Crescent Island
// From Tiger Lake on.
constexpr std::array processor_ids{DeviceIds{0x4600, 0x46ff},   // Alder Lake
                                   DeviceIds{0x4c00, 0x4cff},   // Rocket Lake
                                   DeviceIds{0x6400, 0x64ff},   // Lunar Lake
                                   DeviceIds{0x7d00, 0x7dff},   // Meteor and Arrow Lake
                                   DeviceIds{0x9a00, 0x9aff},   // Tiger Lake
                                   DeviceIds{0xa700, 0xa7ff},   // Raptor Lake
                                   DeviceIds{0xb000, 0xb0ff},   // Panther Lake
                                   DeviceIds{0xb640, 0xb64f},   // Arrow Lake
                                   DeviceIds{0xd700, 0xd7ff},   // Nova Lake
                                   DeviceIds{0xfd80, 0xfd8f}};  // Wildcat Lake

bool is_among(std::uint16_t id, std::span<const DeviceIds> families) {
  return std::ranges::any_of(families,
                             [id](const auto& ids) { return ids.first <= id && id <= ids.last; });
}

}  // namespace

std::optional<bool> is_virtual_machine(const Dir& root) {
  // Those who pass a GPU in often hide the flag.
  constexpr std::array makers{"QEMU", "VMware, Inc.", "Xen", "Cloud Hypervisor"};
  const auto maker = root.read_text("sys/class/dmi/id/sys_vendor").value_or("");
  if (std::ranges::find(makers, maker) != makers.end()) return true;

  constexpr std::size_t first_cpu_bytes = 8192;
  const auto cpu = root.read_start("proc/cpuinfo", first_cpu_bytes).value_or("");
  if (cpu.find("flags") == std::string::npos) return std::nullopt;
  return cpu.find(" hypervisor") != std::string::npos;
}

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

bool is_integrated(const PciFunction& gpu, std::uint16_t device_id) {
  if (is_graphics_card(device_id) || is_among(device_id, accelerator_ids)) return false;
  if (is_among(device_id, processor_ids)) return true;
  // Drivers have hwmon for discrete cards only.
  if (gpu.dir().has("hwmon")) return false;
  if (gpu.address() == integrated_address) return true;
  const auto* kind = find_driver_kind(gpu.driver());
  return device_id != 0 && kind != nullptr && kind->discrete_ids_are_known;
}

bool is_graphics_card(std::uint16_t device_id) { return is_among(device_id, graphics_card_ids); }

bool has_sriov_or_hwmon(const PciFunction& gpu) {
  return gpu.dir().has("sriov_totalvfs") || gpu.dir().has("hwmon");
}

bool is_guest_vf(const Dir& root, const PciFunction& gpu) {
  const auto* kind = find_driver_kind(gpu.driver());
  return kind != nullptr && !gpu.has_parent_function() && kind->is_guest_vf(root, gpu);
}

}  // namespace zes::sysfs
