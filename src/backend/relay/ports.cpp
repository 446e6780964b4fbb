#include "backend/relay/ports.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "backend/relay/relay_feed.hpp"
#include "backend/sysfs/gpu_kind.hpp"

namespace zes::relay {
namespace {

constexpr std::string_view port_prefix = "org.zes-shim.";

std::vector<PciAddress> find_passed_vfs(const sysfs::Dir& root) {
  std::vector<PciAddress> vfs;
  if (const auto functions = sysfs::PciFunction::list(root)) {
    for (const auto& function : *functions) {
      if (sysfs::looks_like_passed_vf(root, function)) vfs.push_back(function.address());
    }
  }
  return vfs;
}

bool is_of_vfs_alone(const Snapshot& line) {
  return std::ranges::all_of(line.cards, [](const CardState& card) {
    return !card.functions || card.functions->size() <= 1;
  });
}

class PortFeed final : public stream::Feed {
 public:
  PortFeed(sysfs::Dir root, std::shared_ptr<const Latest<Port>> port, GuestService service)
      : root_{std::move(root)}, port_{std::move(port)}, service_{service} {}

  Result<std::shared_ptr<const Snapshot>> current() override {
    const auto port = port_->get();
    const bool served = service_ == GuestService::preferred && root_.has(service_file);
    if (std::exchange(is_served_, served) != served || !feed_) {
      feed_ = make_feed(root_.path(served ? service_file : port->node));
    }
    if (served) return feed_->current();
    return feed_->current().map([&](const auto& line) {
      if (line != received_) readdressed_ = readdress(*line, port->vfs);
      received_ = line;
      return readdressed_;
    });
  }

 private:
  std::shared_ptr<const Snapshot> readdress(Snapshot line, std::span<const PciAddress> vfs) const {
    if (!is_of_vfs_alone(line) || vfs.size() < line.cards.size()) vfs = {};
    for (std::size_t index = 0; auto& card : line.cards) {
      card.info.address = vfs.empty() ? free_address(card.info.address) : vfs[index++];
      if (card.functions && !card.functions->empty()) {
        card.functions->front().address = card.info.address;
      }
    }
    std::ranges::sort(line.cards, {}, [](const auto& card) { return card.info.address; });
    return std::make_shared<const Snapshot>(std::move(line));
  }

  PciAddress free_address(PciAddress address) const {
    while (root_.has("sys/bus/pci/devices/" + address.str())) ++address.domain;
    return address;
  }

  const sysfs::Dir root_;
  const std::shared_ptr<const Latest<Port>> port_;
  const GuestService service_;
  bool is_served_ = false;
  std::unique_ptr<stream::Feed> feed_;
  std::shared_ptr<const Snapshot> received_;
  std::shared_ptr<const Snapshot> readdressed_;
};

}  // namespace

std::vector<Port> find_ports(const sysfs::Dir& root) {
  const auto folder = root / "sys/class/virtio-ports";
  std::vector<Port> ports;
  for (const auto& entry : folder.list().value_or(std::vector<std::string>{})) {
    const auto name = (folder / entry).read_text("name").value_or("");
    if (!name.starts_with(port_prefix)) continue;
    const auto number = parse_number<std::uint32_t>(name.substr(port_prefix.size()));
    if (!number) continue;
    // The kernel makes the first. udev makes the second, which may be all that a container has.
    const auto node = "dev/" + entry;
    const auto link = "dev/virtio-ports/" + name;
    ports.push_back({*number, !root.has(node) && root.has(link) ? link : node});
  }
  if (ports.empty()) return ports;

  std::ranges::sort(ports, {}, &Port::number);
  const auto vfs = find_passed_vfs(root);
  for (auto& port : ports) {
    if (port.number < vfs.size()) port.vfs.assign(vfs.begin() + port.number, vfs.end());
  }
  return ports;
}

std::unique_ptr<stream::Feed> make_port_feed(const sysfs::Dir& root,
                                             std::shared_ptr<const Latest<Port>> port,
                                             GuestService service) {
  return std::make_unique<PortFeed>(root, std::move(port), service);
}

}  // namespace zes::relay
