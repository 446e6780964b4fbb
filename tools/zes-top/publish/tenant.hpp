#pragma once

#include <map>
#include <utility>

#include "zes-top/publish/peer.hpp"
#include "zes-top/publish/vf_stream.hpp"

namespace zes::top {

// What one peer of an owner: socket gets: a card for each VF that it holds, and nothing else.
class Tenant {
 public:
  explicit Tenant(Peer peer) : peer_{std::move(peer)} {}

  const Peer& peer() const { return peer_; }

  // As Peer::groups, within that of its first VF or of those who hold none.
  std::vector<std::string> groups() const;

  // It must see every snapshot, also while its reader stalls, or it could miss another's tenure.
  void update(const Snapshot& host);

  Snapshot next();

 private:
  struct HeldVf {
    VfWatch watch;
    VfStream stream;
  };

  Peer peer_;
  std::map<PciAddress, HeldVf> vfs_;
  Snapshot without_vfs_;
  std::chrono::microseconds began_{};
};

}  // namespace zes::top
