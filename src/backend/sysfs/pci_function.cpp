#include "backend/sysfs/pci_function.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

// "16.0 GT/s PCIe", or "16 GT/s" from older kernels.
std::optional<std::uint32_t> parse_link_generation(std::string_view text) {
  constexpr std::array<std::string_view, 6> whole_gigatransfers{"2", "5", "8", "16", "32", "64"};
  const auto* found =
      std::ranges::find(whole_gigatransfers, text.substr(0, text.find_first_of(". ")));
  if (found == whole_gigatransfers.end()) return std::nullopt;
  return static_cast<std::uint32_t>(found - whole_gigatransfers.begin() + 1);
}

// `which` is "max" or "current".
Result<PciLink> read_link(const auto& dir, const std::string& which) {
  constexpr std::uint32_t widest = 32;  // a function without a link says 255
  const auto generation =
      unless_unreadable(dir.read(which + "_link_speed", parse_link_generation), 0);
  if (!generation) return fail(generation.error());
  const auto width =
      unless_unreadable(dir.template read_number<std::uint32_t>(which + "_link_width"), 0);
  if (!width) return fail(width.error());
  return PciLink{.generation = *generation, .width = *width <= widest ? *width : 0};
}

std::uint32_t routing_id(const PciAddress& address) {
  return address.bus << 8U | address.device << 3U | address.function;
}

std::string vf_link(std::uint32_t vf) { return fmt::format("virtfn{}", vf - 1); }

}  // namespace

Result<std::vector<PciFunction>> PciFunction::list(const Dir& root) {
  const auto devices = root / "sys/bus/pci/devices";
  const auto names = devices.list();
  if (!names) return fail(names.error());

  std::vector<PciFunction> functions;
  for (const auto& name : *names) {
    if (const auto address = PciAddress::parse(name)) {
      functions.push_back({*address, devices / name});
    }
  }
  std::ranges::sort(functions, {}, &PciFunction::address);
  return functions;
}

// Arc cards carry a PCIe switch, behind which the GPU claims one lane of the first generation.
// The slot's link ends at the switch's upstream port, two levels up, where Intel's driver reads it
// too (getPciCardBusDirectoryPath in compute-runtime).
Result<Dir> PciFunction::link_end() const {
  const auto own = read_link(dir_, "max");
  if (!own) return fail(own.error());
  if (own->generation != 1 || own->width != 1) return dir_;
  const auto port = dir_ / "../..";
  return unless_unreadable(port.read_number<std::uint16_t>("vendor"), 0).map([&](auto vendor) {
    return vendor == intel_vendor_id ? port : dir_;
  });
}

Result<PciLink> PciFunction::link() const {
  return link_end().and_then([](const Dir& end) { return read_link(end, "max"); });
}

Result<PciLink> read_current_link(const KeptFiles& end) { return read_link(end, "current"); }

Result<std::string> PciFunction::render_node(PciEpoch epoch) const {
  const auto known = render_node_->get();
  if (known && is_same_epoch(epoch, known->epoch)) return known->name;
  const auto drm = dir_ / "drm";
  if (known && !epoch && drm.has(known->name)) return known->name;
  const auto names = unless_unreadable(drm.list(), {});
  if (!names) return fail(names.error());
  for (const auto& name : *names) {
    if (!name.starts_with("renderD")) continue;
    render_node_->set(std::make_shared<const KnownNode>(KnownNode{name, epoch}));
    return name;
  }
  return fail(Cause::unsupported, fmt::format("{} has no render node", address_.str()),
              "see what the driver says in the kernel log");
}

// A line is "first last flags", and all zeros for one that is not there.
Result<std::map<std::uint32_t, BarWindow>> PciFunction::bars() const {
  constexpr std::uint64_t memory_flag = 0x200;  // IORESOURCE_MEM
  return dir_.read_text("resource").map([](std::string_view text) {
    std::map<std::uint32_t, BarWindow> bars;
    for (std::uint32_t index = 0; index <= rom_bar; ++index) {
      auto line = take_field(text, '\n');
      const auto next = [&] {
        return parse_kernel_number<std::uint64_t>(take_field(line, ' ')).value_or(0);
      };
      const auto first = next();
      const auto last = next();
      if (last > first && (next() & memory_flag) != 0) bars[index] = {first, last - first + 1};
    }
    return bars;
  });
}

bool PciFunction::reserves(const PciAddress& other) const {
  if (other.domain != address_.domain) return false;
  const auto offset = dir_.read_number<std::uint16_t>("sriov_offset");
  if (!offset || *offset == 0 || routing_id(other) < routing_id(address_) + *offset) return false;

  const auto distance = routing_id(other) - routing_id(address_) - *offset;
  const auto stride = dir_.read_number<std::uint16_t>("sriov_stride").value_or(0);
  const auto total = dir_.read_number<std::uint16_t>("sriov_totalvfs").value_or(0);
  return stride != 0 && distance % stride == 0 && distance / stride < total;
}

template <typename Files>
std::uint32_t PciFunction::count_vfs(const Files& files) const {
  // Intel GPUs have at most 63, so a count that needs more than a byte is garbage.
  if (const auto count = files.template read_number<std::uint8_t>("sriov_numvfs")) return *count;

  // The links need no descriptor, but they do not wait for a change to end.
  std::uint32_t count = 0;
  while (dir_.has(vf_link(count + 1))) ++count;
  return count;
}

std::uint32_t PciFunction::enabled_vfs() const { return count_vfs(dir_); }

// Most cards have no SR-IOV, and an error would be allocated for them at every check.
std::uint32_t PciFunction::enabled_vfs(const KeptFiles& files) const {
  return files.is_open("sriov_numvfs") || dir_.has("sriov_numvfs") ? count_vfs(files) : 0;
}

Dir PciFunction::vf_dir(std::uint32_t vf) const { return dir_ / vf_link(vf); }

Result<PciAddress> PciFunction::vf_address(std::uint32_t vf) const {
  const auto name = dir_.link_name(vf_link(vf));
  if (!name) return fail(Cause::unavailable, name.error().reason);
  if (const auto parsed = PciAddress::parse(*name)) return *parsed;
  return fail(Cause::failed, fmt::format("{}: not a link to a PCI device", dir_.path(vf_link(vf))));
}

}  // namespace zes::sysfs
