#include "zes-top/source/intel_gpu_top_filter.hpp"

#include <strings.h>

#include <algorithm>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/source/drm_node.hpp"

namespace zes::top::igt {
namespace {

bool is_word(std::string_view text, const char* word) {
  return ::strcasecmp(std::string{text}.c_str(), word) == 0;
}

template <typename Field, typename Value>
bool store(Field& field, const std::optional<Value>& value) {
  // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some fields are optional.
  if (value) field = *value;
  return value.has_value();
}

bool take_key(Filter& filter, std::string_view key, std::string_view value) {
  if (key == "vendor" && is_word(value, "intel")) {
    filter.vendor_id = intel_vendor_id;
    return true;
  }
  if (key == "device" && (is_word(value, "integrated") || is_word(value, "discrete"))) {
    filter.integrated = is_word(value, "integrated");
    return true;
  }
  if (key == "vendor") return store(filter.vendor_id, parse_number<std::uint16_t>(value, 16));
  if (key == "device") return store(filter.device_id, parse_number<std::uint16_t>(value, 16));
  if (key == "card") return store(filter.card, parse_number<std::uint32_t>(value));
  if (!filter.sriov) return key == "slot" && store(filter.named, PciAddress::parse(value));
  if (key == "pf") return store(filter.pf, parse_number<std::uint32_t>(value));
  return key == "vf" && store(filter.vf, parse_number<std::uint32_t>(value));
}

// A device's folder lies below those of its bridges, so the last address in the path is its own.
Result<PciAddress> address_in(std::string_view sysfs_path) {
  std::optional<PciAddress> last;
  const auto looked = with_user_rights([&]() -> Result<> {
    std::error_code unreadable;
    for (const auto& part : std::filesystem::weakly_canonical(under_root(sysfs_path), unreadable)) {
      store(last, PciAddress::parse(part.string()));
    }
    return {};
  });
  if (!looked) return fail(looked.error());
  if (last) return *last;
  return fail(Cause::unavailable, "the path holds no PCI address");
}

tl::unexpected<Error> bad_filter(std::string_view text, std::string_view why) {
  return fail(Cause::invalid, fmt::format("-d {}: {}", text, why), "see zes-top intel_gpu_top -h");
}

tl::unexpected<Error> no_match(std::string_view text) {
  return fail(Cause::unavailable, fmt::format("no GPU matches {}", text),
              "list the GPUs with zes-top intel_gpu_top -L");
}

bool fits(const Gpu& gpu, const Filter& filter) {
  return filter.vendor_id.value_or(gpu.vendor_id) == gpu.vendor_id &&
         filter.device_id.value_or(gpu.device_id) == gpu.device_id &&
         filter.integrated.value_or(gpu.integrated) == gpu.integrated &&
         (gpu.has_sriov || !filter.sriov);
}

}  // namespace

Result<Filter> parse_filter(std::string_view text) {
  auto rest = text;
  const auto kind = take_field(rest, ':');
  Filter filter{.text = std::string{text}, .sriov = kind == "sriov"};
  if (kind == "drm" || kind == "sys") {
    if (!rest.starts_with('/')) return bad_filter(text, "the path must begin with /");
    const auto address = kind == "drm" ? resolve_drm_node(rest) : address_in(rest);
    if (!address) {
      return address.error().cause == Cause::unavailable ? no_match(text) : fail(address.error());
    }
    filter.named = *address;
    return filter;
  }
  if (kind != "pci" && kind != "sriov") {
    return bad_filter(text, "a filter begins with drm:, sys:, pci: or sriov");
  }
  for (auto left = rest; !left.empty();) {
    const auto pair = take_field(left, ',');
    auto value = pair;
    const auto key = take_field(value, '=');
    if (!take_key(filter, key, value)) {
      return bad_filter(text, fmt::format("'{}' is not understood", pair));
    }
  }
  if (filter.named && rest.find(',') != std::string_view::npos) {
    return bad_filter(text, "slot goes with no other key");
  }
  return filter;
}

Result<PciAddress> choose_gpu(std::span<const Gpu> gpus, const std::optional<Filter>& filter) {
  if (!filter) {
    const auto discrete = std::ranges::find(gpus, false, &Gpu::integrated);
    return (discrete == gpus.end() ? gpus.front() : *discrete).address;
  }
  if (filter->named) return *filter->named;

  std::uint32_t card = 0;
  for (const auto& gpu : gpus) {
    if (!fits(gpu, *filter) || card++ != filter->card) continue;
    // An Intel GPU has one PF.
    if (filter->pf == 0 && (!filter->vf || *filter->vf < gpu.vfs)) return gpu.address;
  }
  return no_match(filter->text);
}

}  // namespace zes::top::igt
