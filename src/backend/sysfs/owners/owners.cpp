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

Result<std::optional<Owner>> Owners::find(std::uint32_t number, Time now, PciEpoch epoch) {
  auto& vf = vfs_[number];
  if (auto done = refresh(vf, number, now, epoch); !done) return fail(std::move(done.error()));
  if (vf.hidden) return fail(*vf.hidden);
  return vf.owner;
}

// A VF gets a holder only with an open. Without uevents, one that is unbound under its holder waits
// for the check.
Result<> Owners::refresh(Vf& vf, std::uint32_t number, Time now, PciEpoch epoch) {
  if (now >= vf.check_due || epoch != vf.epoch) return check(vf, number, now, epoch);
  if (now >= listing_due_) {
    const auto holders = holders_->watched_at(now);
    listed_at_ = holders ? std::optional{holders->taken} : std::nullopt;
    listing_due_ = now + std::chrono::milliseconds{1};  // one look serves a sample's VFs
  }
  return listed_at_ && vf.chosen_at == listed_at_ ? Result<>{} : check(vf, number, now, epoch);
}

Result<> Owners::check(Vf& vf, std::uint32_t number, Time now, PciEpoch epoch) {
  if (!is_same_epoch(epoch, vf.epoch)) {
    const auto inode = pf_.vf_dir(number).inode("driver");
    if (vf.driver_inode != inode) vf = {.driver_inode = inode, .first_seen = now, .nodes_due = now};
    vf.epoch = epoch;
  }
  if (vf.driver_inode) {
    if (auto done = update_nodes(vf, number, now); !done) return done;
  }
  const auto found = vf.driver_inode ? holders_->at(now) : holders_->watched_at(now);
  if (!found) return fail(found.error());
  if (!*found) return {};

  const auto& holders = **found;
  const bool is_watched = holders.source->sight.is_watched;
  const bool is_chosen = vf.chosen_at == holders.taken;
  if (!is_watched && is_chosen) return {};
  auto holds = is_chosen ? vf.holds : vf.nodes.holds(holders);
  const auto is_same = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.link == other.second.link &&
           one.second.evidence == other.second.evidence;
  };
  const bool has_changed = !std::ranges::equal(holds, vf.holds, is_same);
  if (has_changed || !is_watched) {
    vf.holds = std::move(holds);
    vf.pins.clear();
  }
  if (has_changed || !is_watched || now >= vf.check_due) {
    if (auto done = choose_owner(vf, now); !done) return done;
  }
  vf.hidden.reset();
  if (vf.driver_inode && !vf.owner && (!holders.complete || !holders.has_all_pids)) {
    vf.hidden = holder_is_hidden(vf.nodes.address, holders);
  }
  vf.chosen_at = holders.taken;
  return {};
}

// The search may be seconds old, and whoever has let go since must not see the next holder's load.
Result<std::vector<Holder>> Owners::holders(std::uint32_t number, Time now, PciEpoch epoch) {
  auto& vf = vfs_[number];
  if (auto done = refresh(vf, number, now, epoch);
      !done && done.error().cause != Cause::permission) {
    return fail(std::move(done.error()));
  }
  std::vector<Holder> holders;
  for (const auto& [pid, hold] : vf.holds) {
    if (hold.evidence == Evidence::by_name || holders.size() == most_holders) continue;
    const auto holder = confirm(vf, pid, now);
    if (!holder) return fail(holder.error());
    if (*holder == nullptr) continue;
    const auto& cgroup = (*holder)->cgroup;
    if (cgroup.empty() || std::ranges::count(holders, cgroup, &Holder::cgroup) == 0)
      holders.push_back(**holder);
  }
  return holders;
}

// Null unless the process that was found still has the link.
Result<const Holder*> Owners::confirm(Vf& vf, std::uint32_t pid, Time now) {
  const auto& hold = vf.holds.at(pid);
  auto& pin = vf.pins[pid];
  const bool is_pinned = pin.leads_to(hold.link);
  if (const auto* known = is_pinned ? identities_->of_same_process(pid, now) : nullptr)
    return &known->holder;

  // The pin comes first, so that it is of no later process than the one that is checked.
  const auto proc = root_ / "proc";
  if (!is_pinned && holders_->is_watched()) pin = PinnedLink{proc, pid, hold.link};
  const auto identity = identities_->of(pid, now);
  if (identity && (*identity)->holder.start_ticks == hold.start_ticks &&
      (is_pinned || still_has(proc, pid, hold.link))) {
    return &(*identity)->holder;
  }
  pin = {};
  return identity.map([](const Identity* /*other*/) -> const Holder* { return nullptr; });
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
  vf.check_due = now;  // if this fails
  auto check_due = now + HolderCache::watched_lifetime;
  for (auto& [pid, hold] : vf.holds) {
    const auto identity =
        identities_->of(pid, now, vf.nodes.is_vfio && hold.evidence != Evidence::by_name);
    if (!identity) return fail(identity.error());
    const auto& [owner, holder, only_keeps, due] = **identity;
    check_due = pid == vf.holds.begin()->first ? due : std::min(check_due, due);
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
  vf.check_due = std::min(check_due, vf.driver_inode ? vf.nodes_due : Time::max());
  return {};
}

}  // namespace zes::sysfs
