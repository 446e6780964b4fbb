#include "backend/relay/relay_backend.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "backend/relay/relay_feed.hpp"
#include "backend/stream/stream_backend.hpp"
#include "support/growing_list.hpp"
#include "support/log.hpp"

namespace zes::relay {
namespace {

// Programs make hundreds of calls in a row, and each look at a source is a system call.
std::unique_ptr<Backend> backend_of(std::unique_ptr<stream::Feed> feed) {
  return stream::make_backend("relay", std::move(feed), std::chrono::milliseconds{1});
}

std::shared_ptr<Latest<Port>> latest_of(const Port& port) {
  auto latest = std::make_shared<Latest<Port>>();
  latest->set(std::make_shared<Port>(port));
  return latest;
}

// Ports and VFs may be plugged in at any time, so each scan looks for them.
class GuestBackend final : public Backend {
 public:
  GuestBackend(sysfs::Dir root, GuestService service, std::shared_ptr<Backend> local)
      : root_{std::move(root)}, service_{service}, local_{std::move(local)} {
    follow_ports();
  }

  std::string_view name() const override { return "relay"; }

  bool second_hand() const override { return true; }

  bool simulated() const override {
    return relays_.find([](const auto& relay) { return relay->simulated(); }) != nullptr;
  }

  Result<Scan> scan() override {
    const auto ports = follow_ports();
    Scan all;
    for (const auto& port : ports) {
      auto* relay = known_.at(port.node).relay;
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
      const auto is_its_port = [&](const Port& port) {
        return !port.vfs.empty() && port.vfs.front() == card->info().address;
      };
      if (std::ranges::none_of(ports, is_its_port)) add(all, std::move(card));
    }
    if (!all.cards.empty()) all.absence.reset();
    return all;
  }

 private:
  struct Known {
    std::shared_ptr<Latest<Port>> port;
    Backend* relay = nullptr;
  };

  std::vector<Port> follow_ports() {
    auto ports = find_ports(root_);
    for (const auto& port : ports) {
      auto& known = known_[port.node];
      if (known.port) {
        known.port->set(std::make_shared<Port>(port));
        continue;
      }
      known.port = latest_of(port);
      std::shared_ptr relay = backend_of(make_port_feed(root_, known.port, service_));
      known.relay = relay.get();
      relays_.add(std::move(relay));
    }
    return ports;
  }

  static void add(Scan& scan, std::shared_ptr<Card> card) {
    const auto same = [&](const auto& other) {
      return other->info().address == card->info().address;
    };
    if (std::ranges::none_of(scan.cards, same)) scan.cards.push_back(std::move(card));
  }

  const sysfs::Dir root_;
  const GuestService service_;
  const std::shared_ptr<Backend> local_;  // may be null
  std::map<std::string, Known> known_;    // by node
  GrowingList<std::shared_ptr<Backend>> relays_;
};

bool is_same_node(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace

std::unique_ptr<Backend> make_backend(const std::string& path) {
  return backend_of(make_feed(path));
}

std::unique_ptr<Backend> make_guest_backend(const sysfs::Dir& root,
                                            std::shared_ptr<Backend> local) {
  return std::make_unique<GuestBackend>(root, GuestService::preferred, std::move(local));
}

Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings) {
  const auto root = sysfs::Dir::root(settings.root);
  const auto ports = find_ports(root);
  if (settings.argument.empty()) {
    if (ports.empty()) {
      return fail(Cause::invalid, "relay has no path, and there is no port named org.zes-shim.N",
                  "use relay:PATH, with the publisher's file or socket");
    }
    return std::make_unique<GuestBackend>(root, GuestService::ignored, nullptr);
  }

  const auto path = sysfs::Dir::root(settings.argument).path();  // absolute, in case of a chdir
  for (const auto& port : ports) {
    if (is_same_node(path, root.path(port.node))) {
      return backend_of(make_port_feed(root, latest_of(port), GuestService::ignored));
    }
  }
  return make_backend(path);
}

}  // namespace zes::relay
