#include "backend/sysfs/owners/owners.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

constexpr std::chrono::seconds shortest_node_lifetime{1};
constexpr std::chrono::seconds longest_identity_lifetime{8};

Error holder_is_hidden(const PciAddress& vf) {
  return {Cause::permission,
          fmt::format("cannot tell who holds {}: some processes may not be inspected", vf.str()),
          "run as root or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, or name the owners with "
          "zes-top --owners FILE"};
}

}  // namespace

Result<std::optional<Owner>> Owners::find(std::uint32_t number, Time now) {
  const auto driver_inode = pf_.vf_dir(number).inode("driver");
  if (!driver_inode) {
    vfs_.erase(number);
    return std::nullopt;
  }
  auto& vf = vfs_[number];
  if (vf.driver_inode != *driver_inode) {
    vf = {.driver_inode = *driver_inode, .first_seen = now, .nodes_due = now};
  }
  if (auto done = update_nodes(vf, number, now); !done) return fail(done.error());

  const auto cached = holders_->at(now);
  if (!cached) return fail(cached.error());
  const auto& holders = **cached;
  if (vf.chosen_at != holders.taken) {
    forget_all_but(holders);
    if (auto done = choose_owner(vf, holders); !done) return fail(done.error());
  }
  if (!vf.owner && vf.nodes.is_vfio && !holders.complete) {
    return fail(holder_is_hidden(vf.nodes.address));
  }
  return vf.owner;
}

// The search may be seconds old, and whoever has let go since must not see the next holder's load.
Result<std::vector<Holder>> Owners::holders(std::uint32_t number, Time now) {
  if (const auto found = find(number, now); !found && found.error().cause != Cause::permission) {
    return fail(found.error());
  }
  std::vector<Holder> holders;
  for (const auto& [pid, hold] : vfs_[number].holds) {
    auto& identity = identities_.at(pid).identity;
    const auto& holder = identity.holder();
    const bool is_listed =
        !holder.cgroup.empty() && std::ranges::count(holders, holder.cgroup, &Holder::cgroup) != 0;
    if (hold.evidence == Evidence::by_name || is_listed || holders.size() == most_holders) continue;
    if (auto done = identity.is_same_process() ? Result<>{} : identity.refresh(); !done)
      return fail(done.error());
    if (holder.start_ticks == hold.start_ticks && still_has(root_ / "proc", pid, hold.link))
      holders.push_back(holder);
  }
  return holders;
}

// The driver's link appears before its probe makes the nodes, so they are read again after 1, 2,
// 4... seconds. The probe makes them all in one call, so two reads in a row that find any suffice.
Result<> Owners::update_nodes(Vf& vf, std::uint32_t number, Time now) const {
  if (now < vf.nodes_due) return {};
  return pf_.vf_address(number)
      .and_then(
          [&](PciAddress address) { return VfNodes::read(root_, pf_.vf_dir(number), address); })
      .map([&](VfNodes nodes) {
        const bool settled = !vf.nodes.own.empty() && !nodes.own.empty();
        const auto age = std::max<Clock::duration>(now - vf.first_seen, shortest_node_lifetime);
        vf.nodes = std::move(nodes);
        vf.nodes_due = settled ? Time::max() : now + age;
        vf.chosen_at.reset();
      });
}

// A VM goes before the manager that opened a node for it. Among equals the present owner stays,
// and failing that the lowest pid wins.
Result<> Owners::choose_owner(Vf& vf, const Holders& holders) {
  using Rank = std::tuple<bool, bool, Evidence, bool, bool>;
  Rank best_rank;
  std::optional<Owner> best;
  std::uint32_t best_pid = 0;
  vf.holds = vf.nodes.holds(holders);
  for (auto& [pid, hold] : vf.holds) {
    const auto evidence = hold.evidence;
    const auto identity = identify(pid, holders.taken);
    if (!identity) return fail(identity.error());
    hold.start_ticks = (*identity)->holder().start_ticks;
    const auto& owner = vf.nodes.is_vfio ? (*identity)->self() : (*identity)->container_or_self();
    const Rank rank{evidence != Evidence::by_name, owner.kind == "vm", evidence,
                    owner.kind != "process", owner == vf.owner || pid == vf.pid};
    if (best && rank <= best_rank) continue;
    best_rank = rank;
    best = owner;
    best_pid = pid;
  }
  vf.owner = std::move(best);
  vf.pid = best_pid;
  vf.chosen_at = holders.taken;
  return {};
}

// An exec or a new name mostly comes early, so the checks get rarer as a holder ages.
Result<const ProcessIdentity*> Owners::identify(std::uint32_t pid, Time now) {
  auto entry = identities_.find(pid);
  if (entry == identities_.end()) {
    entry = identities_.emplace(pid, CachedIdentity{{root_ / "proc", pid}, now, now}).first;
  }
  auto& known = entry->second;
  if (now >= known.due) {
    if (auto done = known.identity.refresh(); !done) return fail(done.error());
    known.due = now + std::clamp<Clock::duration>(now - known.first_seen, HolderCache::lifetime,
                                                  longest_identity_lifetime);
  }
  return &known.identity;
}

void Owners::forget_all_but(const Holders& holders) {
  if (std::exchange(pruned_, holders.taken) == holders.taken) return;
  std::erase_if(identities_, [&](const auto& entry) {
    return !std::ranges::binary_search(holders.devices, entry.first, {}, &OpenDevice::pid);
  });
}

}  // namespace zes::sysfs
