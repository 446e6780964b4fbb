#include "backend/sysfs/proc/drm_clients.hpp"

#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "backend/sysfs/proc/fdinfo.hpp"

namespace zes::sysfs {
namespace {

constexpr std::size_t max_fdinfo_bytes = 16384;  // the kernel writes about a tenth of this

struct DrmNode {
  std::string path;
  std::optional<dev_t> device;

  // A container may have the node under any name, also under that of another card's.
  bool is_behind(const DeviceLink& link) const {
    return device && link.device ? device == link.device : path == link.target;
  }
};

// "226:128"
std::optional<dev_t> parse_device_number(std::string_view text) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto high = parse_number<unsigned>(text.substr(0, colon));
  const auto low = parse_number<unsigned>(text.substr(colon + 1));
  if (!high || !low) return std::nullopt;
  return makedev(*high, *low);
}

Result<std::vector<DrmNode>> list_drm_nodes(const PciFunction& card) {
  const auto folder = card.dir() / "drm";
  const auto names = folder.list();
  if (!names) return fail(names.error());

  std::vector<DrmNode> nodes;
  for (const auto& name : *names) {
    if (!name.starts_with("card") && !name.starts_with("renderD")) continue;
    const auto device = folder.read(name + "/dev", parse_device_number);
    if (!device && device.error().cause == Cause::exhausted) return fail(device.error());
    nodes.push_back({"/dev/dri/" + name, device ? std::optional{*device} : std::nullopt});
  }
  return nodes;
}

// Empty if the descriptor or its process has gone in the meantime.
Result<std::string> read_fdinfo(const Dir& proc, const Holding& holding) {
  const auto text = [](const UniqueFd& fd) {
    std::array<char, max_fdinfo_bytes> buffer;  // procfs hands over all in the first read
    const auto bytes = TEMP_FAILURE_RETRY(::read(fd.get(), buffer.data(), buffer.size()));
    return std::string(buffer.data(), bytes > 0 ? static_cast<std::size_t>(bytes) : 0);
  };
  const auto name = fmt::format("{}/fdinfo/{}", holding.pid, holding.link.fd);
  return unless_unreadable(proc.open(name).map(text), {});
}

}  // namespace

Result<std::vector<RawClient>> DrmClients::read(const PciFunction& card, bool integrated,
                                                Time now) {
  const auto nodes = list_drm_nodes(card);
  if (!nodes) return fail(nodes.error());
  const auto holdings = scan_->find(now, [&](const DeviceLink& link) {
    return std::ranges::any_of(*nodes, [&](const DrmNode& node) { return node.is_behind(link); });
  });
  if (!holdings) return fail(holdings.error());

  std::map<std::uint64_t, RawClient> by_id;
  for (const auto& holding : *holdings) {
    const auto text = read_fdinfo(scan_->dir(), holding);
    if (!text) return fail(text.error());
    auto client = parse_fdinfo(*text, integrated);
    if (!client || client->device != card.address()) continue;

    client->usage.pid = holding.pid;
    const auto id = client->usage.id;
    const auto before = pid_of_client_.find(id);
    const bool had_it = before != pid_of_client_.end() && before->second == holding.pid;
    if (had_it || !by_id.contains(id)) by_id[id] = std::move(client->usage);
  }

  std::vector<RawClient> clients;
  pid_of_client_.clear();
  for (auto& [id, client] : by_id) {
    client.name = scan_->dir().read_text(fmt::format("{}/comm", client.pid)).value_or("");
    pid_of_client_[id] = client.pid;
    clients.push_back(std::move(client));
  }
  return clients;
}

}  // namespace zes::sysfs
