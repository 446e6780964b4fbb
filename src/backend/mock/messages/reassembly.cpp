#include "backend/mock/messages/reassembly.hpp"

#include <fmt/core.h>

#include "zes/mock_workload.h"

namespace zes::mock {

Result<PacketHeader> Reassembly::check(std::uint64_t job, std::uint32_t service,
                                       const Packet& packet) const {
  auto header = decode_header(packet[0]);
  if (!header) return header;
  if (!header->begin) return check_sequel(job, service, *header).map([&] { return *header; });
  if (job == 0 && !header->end && open_injected_ == most_open_injected) {
    return fail(Cause::invalid,
                fmt::format("{} injected messages are open already", most_open_injected),
                "end one, or call zesMockFlushMessages");
  }
  return header;
}

Result<> Reassembly::check_sequel(std::uint64_t job, std::uint32_t service,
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
