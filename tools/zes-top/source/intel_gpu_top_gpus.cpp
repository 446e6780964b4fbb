#include "zes-top/source/intel_gpu_top_gpus.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "support/card.hpp"
#include "support/text.hpp"
#include "zes-top/source/drm_node.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top::igt {
namespace {

std::optional<Gpu> describe_gpu(const Sysman& sysman, const SysmanDevice& device) {
  auto* handle = device.handle;
  zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  if (sysman.api.Device.pfnGetProperties(handle, &properties) != ZE_RESULT_SUCCESS) {
    return std::nullopt;
  }
  std::uint32_t vfs = 0;
  if (sysman.api.DeviceExp.pfnEnumEnabledVFExp(handle, &vfs, nullptr) != ZE_RESULT_SUCCESS) vfs = 0;
  return Gpu{.address = device.address(),
             .name = printable(properties.core.name),
             .vendor_id = properties.core.vendorId,
             .device_id = properties.core.deviceId,
             .integrated = (properties.core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0,
             .has_sriov = vfs != 0,
             .vfs = vfs};
}

// Sysman has no call for these.
void add_sysfs_facts(Gpu& gpu) {
  const auto folder = under_root("/sys/bus/pci/devices") / gpu.address.str();
  std::error_code missing;
  gpu.has_sriov = gpu.has_sriov || std::filesystem::exists(folder / "sriov_numvfs", missing);
  for (const auto& entry : std::filesystem::directory_iterator{folder / "drm", missing}) {
    const std::string node = entry.path().filename();
    if (is_drm_node_name(node)) gpu.nodes.push_back(node);
  }
  std::ranges::sort(gpu.nodes);
}

}  // namespace

Result<std::vector<Gpu>> find_gpus(const Sysman& sysman) {
  std::vector<Gpu> gpus;
  for (const auto& device : sysman.devices()) {
    auto gpu = describe_gpu(sysman, device);
    if (!gpu) continue;
    if (!sysman.is_simulated()) add_sysfs_facts(*gpu);
    gpus.push_back(std::move(*gpu));
  }
  if (!gpus.empty()) return gpus;
  return fail(sysman.why(ZE_RESULT_ERROR_NOT_AVAILABLE, ZES_SHIM_TOPIC_DEVICES, nullptr));
}

std::string gpu_list(std::span<const Gpu> gpus) {
  std::string text;
  std::map<std::pair<std::uint32_t, std::uint32_t>, unsigned> listed;
  for (const auto& gpu : gpus) {
    text += fmt::format("{:<24} {:<30}    pci:vendor={:04X},device={:04X},card={}\n",
                        gpu.nodes.empty() ? gpu.address.str() : gpu.nodes.front(), gpu.name,
                        gpu.vendor_id, gpu.device_id, listed[{gpu.vendor_id, gpu.device_id}]++);
    if (gpu.nodes.size() > 1) text += fmt::format("└─{:<22}\n", gpu.nodes.back());
  }
  return text;
}

}  // namespace zes::top::igt
