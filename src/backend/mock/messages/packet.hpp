#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "support/error.hpp"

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

}  // namespace zes::mock
