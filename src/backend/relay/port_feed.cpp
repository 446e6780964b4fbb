#include "backend/relay/port_feed.hpp"

#include <algorithm>

#include "backend/relay/relay_feed.hpp"

namespace zes::relay {
namespace {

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
      if (line != hosts_) ours_ = readdress(*line);
      hosts_ = line;
      return ours_;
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
  std::shared_ptr<const Snapshot> hosts_;
  std::shared_ptr<const Snapshot> ours_;
};

}  // namespace

std::unique_ptr<stream::Feed> make_port_feed(const sysfs::Dir& root, const Port& port) {
  return std::make_unique<PortFeed>(root, port);
}

}  // namespace zes::relay
