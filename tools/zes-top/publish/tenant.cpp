#include "zes-top/publish/tenant.hpp"

#include "snapshot/codec.hpp"

namespace zes::top {

std::vector<std::string> Tenant::groups() const {
  auto groups = peer_.groups();
  groups.insert(groups.begin(), vfs_.empty() ? "" : vfs_.begin()->first.str());
  return groups;
}

void Tenant::update(const Snapshot& host) {
  auto earlier = std::exchange(vfs_, {});
  bool knows_holders = !host.cards.empty();
  for (const auto& card : host.cards) {
    for (std::size_t number = 1; card.functions && number < card.functions->size(); ++number) {
      const auto& function = (*card.functions)[number];
      const auto& holders = function.holders;
      knows_holders &= holders.has_value();
      // While the holders are unknown, its card stays listed, but without numbers.
      if (!function.address ||
          !(holders ? peer_.is_among(*holders) : earlier.contains(*function.address)))
        continue;
      vfs_.insert(earlier.extract(*function.address));
      const VfWatch::Reader reader = VfWatch::Reader::proven_holder;
      vfs_.try_emplace(*function.address, HeldVf{VfWatch{*function.address, reader}, VfStream{}})
          .first->second.watch.update(host);
    }
  }

  if (without_vfs_.stream.empty()) began_ = host.elapsed;
  without_vfs_ = {
      .stream = without_vfs_.stream.empty() ? new_stream_id() : without_vfs_.stream,
      .time = host.time,
      .elapsed = host.elapsed - began_,
      .interval = host.interval,
      .backend = host.backend,
      .simulated = host.simulated,
      .absence = knows_holders
                     ? Error{Cause::unavailable, "this VM, container or process holds no VF",
                             "its numbers come once it has opened one"}
                     : Error{Cause::unavailable, "the publisher cannot tell who holds a VF now",
                             "zes-top doctor on the host tells why"}};
}

// The line's id joins those of its VFs, so it changes when any of them starts anew.
Snapshot Tenant::next() {
  std::optional<Snapshot> line;
  for (auto& [address, vf] : vfs_) {
    auto part = vf.stream.next(vf.watch);
    if (line) {
      line->stream += part.stream;
      line->cards.push_back(std::move(part.cards.at(0)));
    } else {
      line = std::move(part);
    }
  }
  return line.value_or(without_vfs_);
}

}  // namespace zes::top
