#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "support/error.hpp"

// How a message is cut into packets, and put together again.
namespace zes::mock {

// A header word and up to seven of payload, laid out as in zes/mock_workload.h.
using Packet = std::array<std::uint64_t, 8>;

struct PacketHeader {
  bool begin = false;
  bool end = false;
  std::uint32_t word_count = 0;
  std::uint64_t id = 0;
};

// Fails if a reserved bit is set.
Result<PacketHeader> decode_header(std::uint64_t word);
std::uint64_t encode_header(const PacketHeader& header);

struct JobPacket {
  std::uint64_t at_us;  // how much work the job's first slice has done when it leaves
  std::uint32_t service;
  Packet packet;  // without the id, which BEGIN has yet to allocate
};

// Adds a message to what a job sends; call it in the order of `at_us`. The END leaves at `at_us`,
// and each packet before it a microsecond of work earlier, but never before the job's previous
// message has ended. So `plan` stays sorted, and a job has one message open at most.
void plan_message(std::vector<JobPacket>& plan, std::uint64_t at_us, std::uint32_t service,
                  std::span<const std::uint64_t> words);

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
  Result<> check_continuation(std::uint64_t job, std::uint32_t service,
                              const PacketHeader& header) const;

  std::map<std::uint64_t, Message> open_;
  std::size_t open_injected_ = 0;
  std::uint64_t last_id_ = 0;
};

}  // namespace zes::mock
