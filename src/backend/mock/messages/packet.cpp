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

Result<PacketHeader> Reassembly::check(std::uint64_t job, std::uint32_t service,
                                       const Packet& packet) const {
  auto header = decode_header(packet[0]);
  if (!header) return header;
  if (!header->begin) return check_continuation(job, service, *header).map([&] { return *header; });
  if (job == 0 && !header->end && open_injected_ == most_open_injected) {
    return fail(Cause::invalid,
                fmt::format("{} injected messages are open already", most_open_injected),
                "end one, or call zesMockFlushMessages");
  }
  return header;
}

Result<> Reassembly::check_continuation(std::uint64_t job, std::uint32_t service,
                                        const PacketHeader& header) const {
  const auto refuse = [&](std::string_view why, std::string remedy = {}) {
    return fail(Cause::invalid, fmt::format("message {} {}", header.id, why), std::move(remedy));
  };
  if (header.id == 0 || header.id > last_id_) {
    return refuse("is unknown", "use the id that BEGIN gave");
  }
  const auto found = open_.find(header.id);
  if (found == open_.end()) return refuse("has finished, or was dropped");
  const Message& message = found->second;
  if (message.job != job) return refuse("belongs to another sender");
  if (message.service != service) {
    return refuse(fmt::format("began on service {}, and cannot change to service {}",
                              message.service, service));
  }
  if (const auto size = message.words.size() + header.word_count;
      size > ZES_MOCK_MESSAGE_MAX_WORDS) {
    return refuse(fmt::format("would have {} words, which is over the limit of {}", size,
                              ZES_MOCK_MESSAGE_MAX_WORDS));
  }
  return {};
}

Result<Reassembly::Progress> Reassembly::take(std::uint64_t job, std::uint32_t service,
                                              const Packet& packet) {
  const auto header = check(job, service, packet);
  if (!header) return fail(header.error());
  const auto id = header->begin ? ++last_id_ : header->id;
  if (header->begin) {
    open_.emplace(id, Message{id, job, service, {}});
    if (job == 0) ++open_injected_;
  }
  auto& words = open_.at(id).words;
  const auto payload = std::span{packet}.subspan(1, header->word_count);
  words.insert(words.end(), payload.begin(), payload.end());
  return Progress{id, header->end ? drop(id) : std::nullopt};
}

std::optional<Message> Reassembly::drop(std::uint64_t id) {
  auto node = open_.extract(id);
  if (!node) return std::nullopt;
  if (node.mapped().job == 0) --open_injected_;
  return std::move(node.mapped());
}

std::vector<Message> Reassembly::drop_injected() {
  std::vector<Message> dropped;
  for (const auto& [id, message] : open_) {
    if (message.job == 0) dropped.push_back(message);
  }
  for (const auto& message : dropped) drop(message.id);
  return dropped;
}

}  // namespace zes::mock
