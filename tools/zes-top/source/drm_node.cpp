#include "zes-top/source/drm_node.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>

#include <fmt/core.h>

#include "support/card.hpp"
#include "support/setting.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

namespace fs = std::filesystem;

// By hand, since an absolute link starts again from ZES_SHIM_ROOT.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 8;
  for (int links = 0; links < most_links; ++links) {
    std::error_code no_link;
    const auto target = fs::read_symlink(under_root(path), no_link);
    if (no_link) break;
    path = (path.parent_path() / target).lexically_normal();
  }
  return under_root(path);
}

// A container may give a node another name, so its device number comes first.
std::optional<PciAddress> function_by_number(const fs::path& node) {
  struct stat status {};
  if (::stat(node.c_str(), &status) != 0 || !S_ISCHR(status.st_mode)) return std::nullopt;
  const auto link =
      fmt::format("sys/dev/char/{}:{}/device", major(status.st_rdev), minor(status.st_rdev));
  std::error_code ignored;
  return PciAddress::parse(fs::canonical(under_root(link), ignored).filename().string());
}

std::optional<PciAddress> function_by_name(const std::string& name) {
  if (!is_drm_node_name(name)) return std::nullopt;
  std::error_code ignored;
  for (const auto& function : fs::directory_iterator{under_root("sys/bus/pci/devices"), ignored}) {
    if (fs::exists(function.path() / "drm" / name, ignored)) {
      return PciAddress::parse(function.path().filename().string());
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path under_root(const fs::path& path) {
  return setting("ZES_SHIM_ROOT", "/") / path.relative_path();
}

bool names_drm_node(std::string_view text) {
  return is_drm_node_name(text) ||
         fs::path{text}.lexically_normal().string().starts_with("/dev/dri/");
}

Result<PciAddress> resolve_drm_node(std::string_view text) {
  std::optional<PciAddress> address;
  const auto looked = with_user_rights([&]() -> Result<> {
    const auto node = follow_links((fs::path{"/dev/dri"} / text).lexically_normal());
    address = function_by_number(node);
    if (!address) address = function_by_name(node.filename());
    return {};
  });
  if (!looked) return fail(looked.error());
  if (address) return *address;
  return fail(Cause::unavailable, fmt::format("no PCI device has the DRM node {}", text),
              "zes-top list shows the GPUs");
}

}  // namespace zes::top
