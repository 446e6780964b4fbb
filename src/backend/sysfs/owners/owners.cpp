#include "backend/sysfs/owners/owners.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

constexpr std::chrono::seconds shortest_node_lifetime{1};

Error holder_is_hidden(const PciAddress& vf, const Holders& holders) {
  if (!holders.has_all_pids) {
    return {
        Cause::permission,
        fmt::format("cannot tell who holds {}: the host's processes are out of sight", vf.str()),
        "give the container the host's pids (--pid=host), or name the owners with zes-top --owners "
        "FILE"};
  }
  return {Cause::permission,
          fmt::format("cannot tell who holds {}: some processes may not be inspected", vf.str()),
          "run as root or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, or name the owners with "
          "zes-top --owners FILE"};
}

// It is named after the VF, so that its bill goes on while they come and go.
Owner shared_by(const std::set<Owner>& tenants, const PciAddress& vf) {
  Owner shared{"shared", vf.str()};
  for (const auto& tenant : tenants) {
    shared.title +=
        (shared.title.empty() ? "" : ", ") + (tenant.title.empty() ? tenant.name : tenant.title);
  }
  return shared;
}

}  // namespace

// A VF gets a holder only with an open. One that is unbound under its holder waits for the check.
Result<std::optional<Owner>> Owners::find(std::uint32_t number, Time now) {
  auto& vf = vfs_[number];
  auto holders = now < vf.check_due ? holders_->watched_at(now) : nullptr;
  if (!holders || vf.chosen_at != holders->taken) {
    auto checked = check(vf, number, now);
    if (!checked) return fail(checked.error());
    holders = std::move(*checked);
  }
  if (vf.driver_inode && !vf.owner && (!holders->complete || !holders->has_all_pids)) {
    return fail(holder_is_hidden(vf.nodes.address, *holders));
  }
  return vf.owner;
}

// Gives the holders that it went by. For a VF without a driver they may be null.
Result<std::shared_ptr<const Holders>> Owners::check(Vf& vf, std::uint32_t number, Time now) {
  const auto driver_inode = pf_.vf_dir(number).inode("driver");
  if (vf.driver_inode != driver_inode) {
    vf = {.driver_inode = driver_inode, .first_seen = now, .nodes_due = now, .changed_at = now};
  }
  if (driver_inode) {
    if (auto done = update_nodes(vf, number, now); !done) return fail(done.error());
  }
  auto holders = driver_inode ? holders_->at(now) : holders_->watched_at(now);
  if (!holders || !*holders) return holders;

  const bool is_watched = (*holders)->source->sight.is_watched;
  if (!is_watched && vf.chosen_at == (*holders)->taken) return holders;
  auto holds = vf.nodes.holds(**holders);
  const auto is_same = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.link == other.second.link &&
           one.second.evidence == other.second.evidence;
  };
  const bool has_changed = !std::ranges::equal(holds, vf.holds, is_same);
  if (has_changed) vf.changed_at = now;
  if (has_changed || !is_watched || now >= vf.check_due) {
    vf.holds = std::move(holds);
    vf.check_due = now;
    if (auto done = choose_owner(vf, now); !done) return fail(done.error());
    // An exec, a move or a new name mostly comes early.
    vf.check_due += std::clamp<Clock::duration>(now - vf.changed_at, HolderCache::lifetime,
                                                HolderCache::watched_lifetime);
  }
  vf.chosen_at = (*holders)->taken;
  return holders;
}

// The search may be seconds old, and whoever has let go since must not see the next holder's load.
Result<std::vector<Holder>> Owners::holders(std::uint32_t number, Time now) {
  if (const auto found = find(number, now); !found && found.error().cause != Cause::permission) {
    return fail(found.error());
  }
  std::vector<Holder> holders;
  for (const auto& [pid, hold] : vfs_[number].holds) {
    if (hold.evidence == Evidence::by_name || holders.size() == most_holders) continue;
    const auto identity = identities_->of(pid, now);
    if (!identity) return fail(identity.error());
    const auto& holder = (*identity)->holder;
    const bool is_listed =
        !holder.cgroup.empty() && std::ranges::count(holders, holder.cgroup, &Holder::cgroup) != 0;
    if (!is_listed && holder.start_ticks == hold.start_ticks &&
        still_has(root_ / "proc", pid, hold.link)) {
      holders.push_back(holder);
    }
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

// A guest goes before the manager that opened a VFIO node for it. Tenants of equal rank share the
// VF. Among bare processes the present owner stays, and failing that the lowest pid wins.
Result<> Owners::choose_owner(Vf& vf, Time now) {
  using Rank = std::tuple<bool, bool, Evidence, bool>;
  Rank best_rank;
  std::set<Owner> best;
  std::optional<Owner> process;
  auto process_pid = vf.pid;
  for (auto& [pid, hold] : vf.holds) {
    const auto identity =
        identities_->of(pid, now, vf.nodes.is_vfio && hold.evidence != Evidence::by_name);
    if (!identity) return fail(identity.error());
    const auto& [owner, holder, only_keeps] = **identity;
    hold.start_ticks = holder.start_ticks;
    const bool is_bare = owner.kind == "process";
    const bool is_guest = owner.kind == "vm" || !holder.cgroup.empty();
    const Rank rank{hold.evidence != Evidence::by_name, vf.nodes.is_vfio && is_guest, hold.evidence,
                    !is_bare};
    if (only_keeps || rank < best_rank) continue;
    if (std::exchange(best_rank, rank) < rank) best.clear();
    if (is_bare && (best.empty() || pid == vf.pid))
      std::tie(process, process_pid) = std::pair{owner, pid};
    best.insert(owner);
  }
  vf.owner.reset();
  if (!best.empty())
    vf.owner = best.size() == 1         ? *best.begin()
               : std::get<3>(best_rank) ? shared_by(best, vf.nodes.address)
                                        : process;
  vf.pid = process_pid;
  return {};
}

}  // namespace zes::sysfs
