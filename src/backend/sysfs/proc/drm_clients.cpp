#include "backend/sysfs/proc/drm_clients.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "backend/sysfs/proc/device_node.hpp"
#include "backend/sysfs/proc/fdinfo.hpp"

namespace zes::sysfs {
namespace {

constexpr std::size_t max_fdinfo_bytes = 16384;  // the kernel writes about a tenth of this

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
  const auto nodes = list_drm_nodes(card.dir());
  if (!nodes) return fail(nodes.error());
  const auto found = scan_->find(now, [&](const DeviceLink& link) {
    return std::ranges::any_of(*nodes,
                               [&](const DeviceNode& node) { return node.is_behind(link); });
  });
  if (!found) return fail(found.error());

  std::map<std::uint64_t, RawClient> by_id;
  for (const auto& holding : found->holdings) {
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
