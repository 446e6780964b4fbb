#include "backend/relay/ports.hpp"

#include <algorithm>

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

bool is_of_one_vf(const Snapshot& line) {
  if (line.cards.size() != 1) return false;
  const auto& functions = line.cards.front().functions;
  return !functions || functions->size() <= 1;
}

class PortFeed final : public stream::Feed {
 public:
  PortFeed(const sysfs::Dir& root, const Port& port)
      : feed_{make_feed(root.path(port.node))},
        devices_{root / "sys/bus/pci/devices"},
        vf_{port.vf} {}

  Result<std::shared_ptr<const Snapshot>> current() override {
    return feed_->current().map([&](const auto& line) {
      if (line != received_) readdressed_ = readdress(*line);
      received_ = line;
      return readdressed_;
    });
  }

 private:
  std::shared_ptr<const Snapshot> readdress(Snapshot line) const {
    const auto vf = is_of_one_vf(line) ? vf_ : std::nullopt;
    for (auto& card : line.cards) {
      card.info.address = vf ? *vf : free_address(card.info.address);
      if (card.functions && !card.functions->empty()) {
        card.functions->front().address = card.info.address;
      }
    }
    std::ranges::sort(line.cards, {}, [](const auto& card) { return card.info.address; });
    return std::make_shared<const Snapshot>(std::move(line));
  }

  PciAddress free_address(PciAddress address) const {
    while (devices_.has(address.str())) ++address.domain;
    return address;
  }

  std::unique_ptr<stream::Feed> feed_;
  sysfs::Dir devices_;
  std::optional<PciAddress> vf_;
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
    if (port.number < vfs.size()) port.vf = vfs[port.number];
  }
  return ports;
}

std::unique_ptr<stream::Feed> make_port_feed(const sysfs::Dir& root, const Port& port) {
  return std::make_unique<PortFeed>(root, port);
}

Feeds make_port_feeds(const sysfs::Dir& root, const std::vector<Port>& ports) {
  Feeds feeds;
  for (const auto& port : ports) feeds.push_back(make_port_feed(root, port));
  return feeds;
}

}  // namespace zes::relay
