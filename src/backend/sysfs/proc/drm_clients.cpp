#include "backend/sysfs/proc/drm_clients.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <string>

#include <fmt/core.h>

#include "backend/sysfs/proc/proc_dir.hpp"
#include "support/text.hpp"

namespace zes::sysfs {
namespace {

using FdinfoKeys = std::vector<std::pair<std::string_view, std::string_view>>;

// A last line without its end may have lost digits.
FdinfoKeys split_keys(std::string_view text) {
  constexpr std::size_t usual_lines = 64;
  FdinfoKeys keys;
  keys.reserve(usual_lines);
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const auto line = text.substr(0, end);
    text.remove_prefix(end + 1);
    if (const auto colon = line.find(':'); colon != std::string_view::npos) {
      keys.emplace_back(line.substr(0, colon), line.substr(colon + 1));
    }
  }
  return keys;
}

std::string_view value_of(const FdinfoKeys& keys, std::string_view start, std::string_view end = {},
                          std::string_view fallback = {}) {
  for (const auto& [key, value] : keys) {
    if (key.size() == start.size() + end.size() && key.ends_with(end) && key.starts_with(start))
      return trim(value);
  }
  return fallback;
}

std::optional<std::uint64_t> parse_in_unit(std::string_view text, std::string_view unit) {
  if (!text.ends_with(unit)) return std::nullopt;
  return parse_number<std::uint64_t>(trim(text.substr(0, text.size() - unit.size())));
}

// The kernel picks the largest unit that divides the value, anew for each read.
std::optional<std::uint64_t> parse_fdinfo_bytes(std::string_view text) {
  for (const auto& [unit, shift] : {std::pair{"", 0U}, {"KiB", 10U}, {"MiB", 20U}, {"GiB", 30U}}) {
    const auto count = parse_in_unit(text, unit);
    if (count && *count <= std::numeric_limits<std::uint64_t>::max() >> shift) {
      return *count << shift;
    }
  }
  return std::nullopt;
}

std::optional<ClassCounter> with_capacity(const FdinfoKeys& keys, std::string_view engine,
                                          ClassCounter counter) {
  const auto capacity = value_of(keys, "drm-engine-capacity-", engine, "1");
  counter.capacity = parse_number<std::uint32_t>(capacity).value_or(0);
  if (counter.capacity == 0) return std::nullopt;
  return counter;
}

// xe counts cycles of "vcs", and i915 nanoseconds of "video".
std::optional<ClassCounter> class_counter(const FdinfoKeys& keys, EngineClass engine_class) {
  const auto prefix = class_prefix(engine_class);
  const auto cycles = parse_number<std::uint64_t>(value_of(keys, "drm-cycles-", prefix));
  const auto total = parse_number<std::uint64_t>(value_of(keys, "drm-total-cycles-", prefix));
  if (cycles && total) return with_capacity(keys, prefix, {.busy = *cycles, .total = total});

  const auto name = class_name(engine_class);
  const auto busy_ns = parse_in_unit(value_of(keys, "drm-engine-", name), "ns");
  return busy_ns ? with_capacity(keys, name, {.busy = *busy_ns}) : std::nullopt;
}

// Stolen memory is set aside from the card's own, of whichever kind that is.
bool is_cards_memory(std::string_view region, bool integrated) {
  const auto kind = region.substr(0, region.find_last_not_of("0123456789") + 1);
  if (kind == "stolen" || kind == "stolen-system" || kind == "stolen-local") return true;
  return integrated ? kind == "system" || kind == "gtt" : kind == "vram" || kind == "local";
}

std::optional<std::uint64_t> sum_regions(const FdinfoKeys& keys, std::string_view prefix,
                                         bool integrated) {
  std::optional<std::uint64_t> sum;
  for (const auto& [key, value] : keys) {
    if (!key.starts_with(prefix) || !is_cards_memory(key.substr(prefix.size()), integrated)) {
      continue;
    }
    const auto bytes = parse_fdinfo_bytes(trim(value));
    if (!bytes || *bytes > std::numeric_limits<std::uint64_t>::max() - sum.value_or(0)) return {};
    sum = sum.value_or(0) + *bytes;
  }
  return sum;
}

// This library, in any process, opens a node for a moment to ask about engines or memory, as
// Dir::open does it. Programs that submit work open it for writing, to map their buffers.
bool is_query_by_this_library(const FdinfoKeys& keys, const RawClient& usage) {
  const auto flags = parse_number<int>(value_of(keys, "flags"), 8);
  const auto has_worked = [](const auto& counter) { return counter && counter->busy > 0; };
  return flags && (*flags & (O_ACCMODE | O_NONBLOCK)) == (O_RDONLY | O_NONBLOCK) &&
         std::ranges::none_of(usage.classes, has_worked);
}

bool may_only_keep(const RawClient& usage) {
  return usage.pid == 1 || usage.name == "systemd" || usage.name == "seatd" ||
         usage.name.find("logind") != std::string::npos;
}

}  // namespace

std::optional<DrmClient> parse_fdinfo(std::string_view text, bool integrated) {
  const auto keys = split_keys(text);
  const auto device = PciAddress::parse(value_of(keys, "drm-pdev"));
  const auto id = parse_number<std::uint64_t>(value_of(keys, "drm-client-id"));
  if (!device || !id) return std::nullopt;

  RawClient usage{.id = *id,
                  .memory_bytes = sum_regions(keys, "drm-total-", integrated),
                  .shared_bytes = sum_regions(keys, "drm-shared-", integrated),
                  .resident_bytes = sum_regions(keys, "drm-resident-", integrated)};
  for (const auto engine_class : engine_classes) {
    usage.classes.at(static_cast<std::size_t>(engine_class)) = class_counter(keys, engine_class);
  }
  if (is_query_by_this_library(keys, usage)) return std::nullopt;
  return DrmClient{*device, std::move(usage)};
}

// Most VFs have no nodes, so they are listed seldom, and only while another GPU node is open.
Result<> DrmClients::list_vf_nodes(std::uint32_t vfs, Time now) {
  constexpr std::chrono::seconds lifetime{5};
  if (vfs == listed_vfs_ && now < vf_nodes_due_) return {};
  vf_nodes_.clear();
  for (std::uint32_t number = 1; number <= vfs; ++number) {
    const auto nodes = unless_unreadable(list_drm_nodes(pf_.vf_dir(number)), {});
    if (!nodes) return fail(nodes.error());
    for (const auto& node : *nodes) {
      if (const auto address = pf_.vf_address(number))
        vf_nodes_.push_back({node, number, *address});
    }
  }
  listed_vfs_ = vfs;
  vf_nodes_due_ = scan_->is_watching() ? Time::max() : now + lifetime;
  return {};
}

// With a watch, a new node matters only once it is opened.
Result<> DrmClients::list_pf_nodes(const std::shared_ptr<const OpenDevices>& open, Time now) {
  if (open && open->sight.is_watched && open == nodes_listed_for_) return {};
  proven_.clear();
  std::erase_if(files_, [&](const auto& entry) {
    return !open || !open->sight.is_watched ||
           !std::ranges::binary_search(open->devices, entry.first, {}, &OpenDevice::pid);
  });
  if (vf_nodes_due_ == Time::max()) vf_nodes_due_ = now;
  return list_drm_nodes(pf_.dir()).map([&](std::vector<DeviceNode>&& nodes) {
    pf_nodes_ = std::move(nodes);
    nodes_listed_for_ = open;
  });
}

// A name can be forged, so it only settles who of several gets the client.
int DrmClients::claim_of(const RawClient& usage) const {
  const bool had_it = std::ranges::binary_search(pids_of_clients_, std::pair{usage.id, usage.pid});
  return 1 + (may_only_keep(usage) ? 0 : 2) + (had_it ? 1 : 0);
}

void DrmClients::add_claim(std::vector<const RawClient*>& by_id, const RawClient* usage) const {
  const auto best = std::ranges::lower_bound(by_id, usage->id, {}, &RawClient::id);
  if (best == by_id.end() || (*best)->id != usage->id) {
    by_id.insert(best, usage);
  } else if (claim_of(*usage) > claim_of(**best)) {
    *best = usage;
  }
}

// Null if the descriptor is no client, has gone, or is merely kept.
Result<const RawClient*> DrmClients::usage_of(const OpenDevice& open, const FunctionNode& node,
                                              bool integrated, Time now) {
  const std::pair link{open.pid, open.link.fd};
  const bool is_known = proven_.contains(link);
  if (!is_known && !scan_->confirm(open, now)) return nullptr;
  const auto* known = is_known ? identities_->of_same_process(open.pid, now) : nullptr;
  const auto identity = known != nullptr ? known : identities_->of(open.pid, now);
  if (!identity) return fail(identity.error());
  if ((*identity)->only_keeps) {
    scan_->follow_heirs();
    return nullptr;
  }
  auto files = files_.find(open.pid);
  if (files == files_.end())
    files = files_.try_emplace(open.pid, scan_->dir() / std::to_string(open.pid)).first;
  const auto text =
      unless_unreadable(files->second.read_raw("fdinfo/" + std::to_string(link.second)), {});
  if (!text) return fail(text.error());

  auto& [fdinfo_hash, usage, since, name_due] = proven_[link];
  if (!is_known) since = name_due = now;
  const auto hash = std::hash<std::string>{}(*text);
  if (std::exchange(fdinfo_hash, hash) != hash || !is_known) {
    auto client = parse_fdinfo(*text, integrated);
    if (!client || client->device != node.address) {
      proven_.erase(link);
      if (is_known) scan_->confirm(open, now);  // so that a link that has gone is traced at once
      return nullptr;
    }
    client->usage.name = std::move(usage.name);
    usage = std::move(client->usage);
    usage.id ^= std::uint64_t{node.function} << 56U;  // older kernels count for each device
    usage.pid = open.pid;
    usage.function = node.function;
  }
  // An exec or a new name mostly comes early.
  if (now >= name_due) {
    usage.name = files->second.read_text("comm").value_or("");
    name_due = now + std::min<Clock::duration>(now - since, std::chrono::seconds{10});
  }
  usage.owner = (*identity)->owner;
  return &usage;
}

Result<std::vector<RawClient>> DrmClients::read(std::uint32_t vfs, bool integrated, Time now) {
  const auto all = scan_->visible_at(now);
  if (auto listed = list_pf_nodes(all.value_or(nullptr), now); !listed) return fail(listed.error());
  if (!all) return fail(all.error());
  const FunctionNode of_pf{.address = pf_.address()};
  Result<> listed;
  const auto node_behind = [&](const DeviceLink& link) -> const FunctionNode* {
    if (std::ranges::any_of(pf_nodes_,
                            [&](const DeviceNode& node) { return node.is_behind(link); }))
      return &of_pf;
    if (!link.is_drm()) return nullptr;
    if (listed) listed = list_vf_nodes(vfs, now);
    const auto found =
        std::ranges::find_if(vf_nodes_, [&](const auto& vf) { return vf.node.is_behind(link); });
    return found == vf_nodes_.end() ? nullptr : &*found;
  };

  std::vector<const RawClient*> by_id;
  for (const auto& open : (*all)->devices) {
    const auto* node = node_behind(open.link);
    if (!listed) return fail(listed.error());
    if (node == nullptr) continue;
    const auto usage = usage_of(open, *node, integrated, now);
    if (!usage) return fail(usage.error());
    if (*usage != nullptr) add_claim(by_id, *usage);
  }

  std::vector<RawClient> clients;
  clients.reserve(by_id.size());
  pids_of_clients_.clear();
  for (const auto* client : by_id) {
    if (may_only_keep(*client)) scan_->follow_heirs();
    pids_of_clients_.emplace_back(client->id, client->pid);
    clients.push_back(*client);
  }
  return clients;
}

}  // namespace zes::sysfs
