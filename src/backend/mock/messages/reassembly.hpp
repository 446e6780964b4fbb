#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "backend/mock/messages/packet.hpp"

namespace zes::mock {

struct Message {
  std::uint64_t id = 0;
  std::uint64_t job = 0;  // 0 for injected packets
  std::uint32_t service = 0;
  std::vector<std::uint64_t> words;
};

// Puts interleaved packets together into messages. Ids count up from 1, so none is used twice.
class Reassembly {
 public:
  // Jobs need no such bound: only one that holds an engine has a message open, and only one.
  static constexpr std::size_t most_open_injected = 256;

  struct Progress {
    std::uint64_t id;
    std::optional<Message> whole;  // after an END, which frees the id
  };

  // Why `take` would refuse the packet, if it would.
  Result<PacketHeader> check(std::uint64_t job, std::uint32_t service, const Packet& packet) const;

  // A refused packet changes nothing: its message stays open, as it was, for a correct one.
  Result<Progress> take(std::uint64_t job, std::uint32_t service, const Packet& packet);

  // These free the ids of open messages, and give what had arrived of them.
  std::optional<Message> drop(std::uint64_t id);
  std::vector<Message> drop_injected();

 private:
  Result<> check_sequel(std::uint64_t job, std::uint32_t service, const PacketHeader& header) const;

  std::map<std::uint64_t, Message> open_;
  std::size_t open_injected_ = 0;
  std::uint64_t last_id_ = 0;
};

}  // namespace zes::mock
