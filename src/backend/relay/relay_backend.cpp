#include "backend/relay/relay_backend.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "backend/relay/port_feed.hpp"
#include "backend/relay/relay_feed.hpp"
#include "backend/stream/stream_backend.hpp"
#include "backend/sysfs/sysfs_backend.hpp"
#include "support/log.hpp"

namespace zes::relay {
namespace {

using Backends = std::vector<std::unique_ptr<Backend>>;

class GuestBackend final : public Backend {
 public:
  // `local` may be null.
  GuestBackend(std::vector<Port> ports, Backends relays, std::unique_ptr<Backend> local)
      : ports_{std::move(ports)}, relays_{std::move(relays)}, local_{std::move(local)} {}

  std::string_view name() const override { return "relay"; }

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
  Backends relays_;
  std::unique_ptr<Backend> local_;
};

std::unique_ptr<Backend> backend_of(std::unique_ptr<stream::Feed> feed) {
  return stream::make_backend("relay", std::move(feed));
}

Backends read_ports(const sysfs::Dir& root, const std::vector<Port>& ports) {
  Backends relays;
  for (const auto& port : ports) relays.push_back(backend_of(make_port_feed(root, port)));
  return relays;
}

// While the service starts, it has the port and the folder, but no file yet.
bool has_service(const sysfs::Dir& root, const Port& port) {
  return root.has(service_file) || (root.has(service_folder) && !root.open(port.node));
}

bool is_same_node(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return ::stat(one.c_str(), &first) == 0 && ::stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

}  // namespace

Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings) {
  const auto root = sysfs::Dir::root(settings.root);
  const auto ports = find_ports(root);
  if (settings.argument.empty()) {
    if (ports.empty()) {
      return fail(Cause::invalid, "relay has no path, and there is no port named org.zes-shim.N",
                  "use relay:PATH, with the publisher's file or socket");
    }
    return std::make_unique<GuestBackend>(ports, read_ports(root, ports), nullptr);
  }

  const auto path = sysfs::Dir::root(settings.argument).path();  // whatever the folder is later
  for (const auto& port : ports) {
    if (is_same_node(path, root.path(port.node))) return backend_of(make_port_feed(root, port));
  }
  return backend_of(make_feed(path));
}

Result<std::unique_ptr<Backend>> open_auto_backend(const BackendSettings& settings) {
  const auto root = sysfs::Dir::root(settings.root);
  const auto ports = find_ports(root);
  auto local = sysfs::open_backend(settings);
  if (ports.empty() || !local) return local;

  Backends relays;
  if (has_service(root, ports.front())) {
    relays.push_back(backend_of(make_feed(root.path(service_file))));
  } else {
    relays = read_ports(root, ports);
  }
  return std::make_unique<GuestBackend>(ports, std::move(relays), std::move(*local));
}

}  // namespace zes::relay
