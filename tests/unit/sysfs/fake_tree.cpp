#include "unit/sysfs/fake_tree.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/pci_address.hpp"

namespace zes::test {
namespace {

std::string function_dir(const std::string& address) { return "sys/bus/pci/devices/" + address; }

}  // namespace

std::string FakeCard::dir() const { return function_dir(address); }

std::string FakeCard::pmu_dir() const {
  auto name = "sys/bus/event_source/devices/xe_" + address;
  std::ranges::replace(name, ':', '_');
  return name;
}

std::string FakeCard::render_node() const { return fmt::format("dev/dri/renderD{}", 128 + index); }

std::string FakeCard::vf_address(unsigned vf) const {
  auto made = PciAddress::parse(address).value();
  made.device += vf / 8;
  made.function = vf % 8;
  return made.str();
}

void FakeTree::add_function(const std::string& address, unsigned vendor, unsigned class_code,
                            std::string_view driver) {
  const auto real = "devices/root/upstream/downstream/" + address;
  write("sys/" + real + "/vendor", fmt::format("{:#06x}\n", vendor));
  write("sys/" + real + "/class", fmt::format("{:#08x}\n", class_code));
  symlink(function_dir(address), "../../../" + real);
  set_driver(address, driver);
}

void FakeTree::set_driver(const std::string& address, std::string_view driver) {
  const auto link = function_dir(address) + "/driver";
  retire(link);
  if (!driver.empty()) symlink(link, fmt::format("../../../../../bus/pci/drivers/{}", driver));
}

void FakeTree::add_card(const FakeCard& card) {
  add_function(card.address, 0x8086, 0x030000, "");
  for (auto [name, text] : {std::pair{"/device", "0xe211\n"},
                            {"/revision", "0x05\n"},
                            {"/max_link_speed", "32.0 GT/s PCIe\n"},
                            {"/max_link_width", "8\n"},
                            {"/sriov_totalvfs", "63\n"},
                            {"/sriov_offset", "1\n"},
                            {"/sriov_stride", "1\n"},
                            {"/sriov_numvfs", "0\n"}}) {
    write(card.dir() + name, text);
  }
  bind(card);
}

void FakeTree::bind(const FakeCard& card) {
  set_driver(card.address, "xe");
  for (const auto& gt : card.gts) {
    write(fmt::format("{}/tile{}/gt{}/freq0/rp0_freq", card.dir(), gt.tile, gt.id), "2400\n");
  }
  write(fmt::format("{}/drm/card{}/uevent", card.dir(), card.index), "");
  write(fmt::format("{}/drm/renderD{}/uevent", card.dir(), 128 + card.index), "");
  write(card.render_node(), "");

  write(card.pmu_dir() + "/type", fmt::format("{}\n", card.pmu_type()));
  for (auto [name, text] : {std::pair{"/cpumask", "0\n"},
                            {"/format/event", "config:0-11\n"},
                            {"/format/engine_instance", "config:12-19\n"},
                            {"/format/engine_class", "config:20-27\n"},
                            {"/format/function", "config:44-59\n"},
                            {"/format/gt", "config:60-63\n"},
                            {"/events/engine-active-ticks", "event=0x02\n"},
                            {"/events/engine-total-ticks", "event=0x03\n"}}) {
    write(card.pmu_dir() + name, text);
  }
}

void FakeTree::unbind(const FakeCard& card) {
  set_vfs(card, 0);
  set_driver(card.address, "");
  for (const auto& gt : card.gts) remove(fmt::format("{}/tile{}", card.dir(), gt.tile));
  remove(card.dir() + "/drm");
  remove(card.render_node());
  remove(card.pmu_dir());
}

void FakeTree::set_vfs(const FakeCard& card, unsigned count, std::string_view driver) {
  const auto link = [&](unsigned vf) { return fmt::format("{}/virtfn{}", card.dir(), vf - 1); };
  for (unsigned vf = 1; retire(link(vf)); ++vf) remove(function_dir(card.vf_address(vf)));
  for (unsigned vf = 1; vf <= count; ++vf) {
    const auto address = card.vf_address(vf);
    add_function(address, 0x8086, 0x030000, driver);
    symlink(function_dir(address) + "/physfn", "../" + card.address);
    symlink(link(vf), "../" + address);
  }
  write(card.dir() + "/sriov_numvfs", fmt::format("{}\n", count));
}

bool FakeTree::retire(const std::string& link) {
  if (!std::filesystem::is_symlink(path() / link)) return false;
  std::filesystem::rename(path() / link, path() / fmt::format("retired-{}", retired_++));
  return true;
}

}  // namespace zes::test
