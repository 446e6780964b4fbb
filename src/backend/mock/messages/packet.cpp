#include "backend/mock/messages/packet.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "zes/mock_workload.h"

namespace zes::mock {

static_assert(Packet{}.size() == ZES_MOCK_PACKET_WORDS);

Result<PacketHeader> decode_header(std::uint64_t word) {
  constexpr std::uint64_t reserved_bits = 0b11100;
  if ((word & reserved_bits) != 0) {
    return fail(Cause::invalid, fmt::format("the header {:#x} has a reserved bit set", word),
                "bits 2 to 4 must be 0");
  }
  return PacketHeader{.begin = (word & ZES_MOCK_PACKET_BEGIN) != 0,
                      .end = (word & ZES_MOCK_PACKET_END) != 0,
                      .word_count = static_cast<std::uint32_t>(word >> 5U & 0b111U),
                      .id = word >> 8U};
}

std::uint64_t encode_header(const PacketHeader& header) {
  const auto flags =
      (header.begin ? ZES_MOCK_PACKET_BEGIN : 0) | (header.end ? ZES_MOCK_PACKET_END : 0);
  return ZES_MOCK_PACKET_HEADER(flags, header.word_count, header.id);
}

void plan_message(std::vector<JobPacket>& plan, std::uint64_t at_us, std::uint32_t service,
                  std::span<const std::uint64_t> words) {
  constexpr std::size_t room = ZES_MOCK_PACKET_WORDS - 1;
  const std::uint64_t gap_us = at_us - (plan.empty() ? 0 : std::min(plan.back().at_us, at_us));
  const std::size_t count = std::max<std::size_t>(1, (words.size() + room - 1) / room);
  for (std::size_t left = count; left-- > 0;) {
    const auto payload = words.first(std::min(room, words.size()));
    words = words.subspan(payload.size());
    Packet packet{encode_header({.begin = left == count - 1,
                                 .end = left == 0,
                                 .word_count = static_cast<std::uint32_t>(payload.size())})};
    std::ranges::copy(payload, packet.begin() + 1);
    plan.push_back({at_us - std::min<std::uint64_t>(left, gap_us), service, packet});
  }
}

}  // namespace zes::mock
