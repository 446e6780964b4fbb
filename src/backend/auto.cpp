#include "backend/choice.hpp"
#include "backend/relay/relay_backend.hpp"
#include "backend/relay/relay_feed.hpp"
#include "backend/sysfs/sysfs_backend.hpp"

namespace zes {
namespace {

// While the service starts, it has the port and the folder, but no file yet.
bool has_guest_service(const sysfs::Dir& root, const relay::Port& port) {
  return root.has(relay::service_file) ||
         (root.has(relay::service_folder) && !root.open(port.node));
}

}  // namespace

Result<std::unique_ptr<Backend>> open_auto_backend(const BackendSettings& settings) {
  const auto root = sysfs::Dir::root(settings.root);
  const auto ports = relay::find_ports(root);
  auto local = sysfs::open_backend(settings);
  if (ports.empty() || !local) return local;

  relay::Feeds feeds;
  if (has_guest_service(root, ports.front())) {
    feeds.push_back(relay::make_feed(root.path(relay::service_file)));
  } else {
    feeds = relay::make_port_feeds(root, ports);
  }
  return relay::make_guest_backend(ports, std::move(feeds), std::move(*local));
}

}  // namespace zes
