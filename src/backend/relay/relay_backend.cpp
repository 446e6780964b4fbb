#include "backend/relay/relay_backend.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "backend/relay/relay_feed.hpp"
#include "backend/stream/stream_backend.hpp"
#include "support/log.hpp"

namespace zes::relay {
namespace {

// Programs make hundreds of calls in a row, and each look at a source is a system call.
std::unique_ptr<Backend> backend_of(std::unique_ptr<stream::Feed> feed) {
  return stream::make_backend("relay", std::move(feed), std::chrono::milliseconds{1});
}

class GuestBackend final : public Backend {
 public:
  GuestBackend(std::vector<Port> ports, Feeds feeds, std::unique_ptr<Backend> local)
      : ports_{std::move(ports)}, local_{std::move(local)} {
    for (auto& feed : feeds) relays_.push_back(backend_of(std::move(feed)));
  }

  std::string_view name() const override { return "relay"; }

  bool second_hand() const override { return true; }

  bool simulated() const override { return std::ranges::any_of(relays_, &Backend::simulated); }

  Result<Scan> scan() override {
    Scan all;
    for (const auto& relay : relays_) {
      auto found = relay->scan();
      if (!found && found.error().cause == Cause::exhausted) return found;
      if (!found) found = Scan{.absence = found.error()};
      for (auto& card : found->cards) add(all, std::move(card));
      if (found->absence) log::warn(describe(*found->absence));
      if (!all.absence) all.absence = std::move(found->absence);
    }
    auto own = local_ ? local_->scan() : Scan{};
    if (!own) return own;
    // A VF whose relay is silent stays out, or "no counters" would hide the real reason.
    for (auto& card : own->cards) {
      if (!has_port(card->info().address)) add(all, std::move(card));
    }
    if (!all.cards.empty()) all.absence.reset();
    return all;
  }

 private:
  bool has_port(const PciAddress& address) const {
    return std::ranges::any_of(ports_, [&](const Port& port) { return port.vf == address; });
  }

  static void add(Scan& scan, std::shared_ptr<Card> card) {
    const auto same = [&](const auto& other) {
      return other->info().address == card->info().address;
    };
    if (std::ranges::none_of(scan.cards, same)) scan.cards.push_back(std::move(card));
  }

  std::vector<Port> ports_;
  std::vector<std::unique_ptr<Backend>> relays_;
  std::unique_ptr<Backend> local_;
};

bool is_same_node(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace

std::unique_ptr<Backend> make_guest_backend(std::vector<Port> ports, Feeds feeds,
                                            std::unique_ptr<Backend> local) {
  return std::make_unique<GuestBackend>(std::move(ports), std::move(feeds), std::move(local));
}

Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings) {
  const auto root = sysfs::Dir::root(settings.root);
  const auto ports = find_ports(root);
  if (settings.argument.empty()) {
    if (ports.empty()) {
      return fail(Cause::invalid, "relay has no path, and there is no port named org.zes-shim.N",
                  "use relay:PATH, with the publisher's file or socket");
    }
    return make_guest_backend(ports, make_port_feeds(root, ports), nullptr);
  }

  const auto path = sysfs::Dir::root(settings.argument).path();  // absolute, in case of a chdir
  for (const auto& port : ports) {
    if (is_same_node(path, root.path(port.node))) return backend_of(make_port_feed(root, port));
  }
  return backend_of(make_feed(path));
}

}  // namespace zes::relay
