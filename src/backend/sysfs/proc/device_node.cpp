#include "backend/sysfs/proc/device_node.hpp"

#include <sys/sysmacros.h>

namespace zes::sysfs {
namespace {

// "226:128"
std::optional<dev_t> parse_device_number(std::string_view text) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto high = parse_number<unsigned>(text.substr(0, colon));
  const auto low = parse_number<unsigned>(text.substr(colon + 1));
  if (!high || !low) return std::nullopt;
  return makedev(*high, *low);
}

}  // namespace

Result<DeviceNode> read_device_node(const Dir& folder, std::string path) {
  const auto device = folder.read("dev", parse_device_number);
  if (!device && device.error().cause == Cause::exhausted) return fail(device.error());
  return DeviceNode{std::move(path), device ? std::optional{*device} : std::nullopt};
}

Result<std::vector<DeviceNode>> list_drm_nodes(const Dir& function) {
  const auto folder = function / "drm";
  const auto names = folder.list();
  if (!names) return fail(names.error());

  std::vector<DeviceNode> nodes;
  for (const auto& name : *names) {
    if (!name.starts_with("card") && !name.starts_with("renderD")) continue;
    auto node = read_device_node(folder / name, "/dev/dri/" + name);
    if (!node) return fail(node.error());
    nodes.push_back(std::move(*node));
  }
  return nodes;
}

}  // namespace zes::sysfs
