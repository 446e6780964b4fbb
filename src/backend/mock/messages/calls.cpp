// The C functions of zes/mock_workload.h for device messages.

#include <algorithm>

#include "backend/mock/control.hpp"
#include "backend/mock/messages/mailbox.hpp"
#include "zes/mock_workload.h"

namespace zes::mock {
namespace {

// The mailbox, once it has every packet that jobs have sent by now.
Mailbox& current_mailbox(MockCard& card) {
  card.next_event();
  return card.mailbox();
}

Mailbox::Handler wrap_handler(zes_mock_handler_fn handler, void* context) {
  if (!handler) return {};
  return [=](const Message& message, std::uint64_t timestamp_us) {
    const zes_mock_message_t whole{.service = message.service,
                                   .word_count = static_cast<std::uint32_t>(message.words.size()),
                                   .words = message.words.data(),
                                   .job = message.job,
                                   .timestamp_us = timestamp_us};
    Reply reply{};
    handler(context, &whole, reply.data());
    return reply;
  };
}

zes_mock_result_t set_handler(const char* device, std::uint32_t service,
                              zes_mock_handler_fn handler, void* context) {
  return on_device(device, [&](MockCard& card) {
    // Messages that ended earlier must find the service as it was then.
    current_mailbox(card).set_handler(service, wrap_handler(handler, context));
    return Result<>{};
  });
}

zes_mock_result_t send_packet(const char* device, std::uint32_t service, const std::uint64_t* words,
                              std::uint64_t* id, std::uint64_t* reply) {
  return on_device(device, [&](MockCard& card) -> Result<> {
    if (!words) return fail(Cause::invalid, "the packet is null");
    Packet packet{};
    std::copy_n(words, packet.size(), packet.begin());
    const auto timestamp_us = card.stamp_now().timestamp_us;
    return card.mailbox().inject(service, packet, timestamp_us).map([&](const auto& receipt) {
      if (id) *id = receipt.id;
      if (reply) std::ranges::copy(receipt.reply, reply);
    });
  });
}

zes_mock_result_t flush_messages(const char* device) {
  return on_device(device, [](MockCard& card) { return current_mailbox(card).flush(); });
}

}  // namespace

void* message_function_named(std::string_view name) {
  if (name == "zesMockSetHandler") return address_as<zes_mock_set_handler_fn>(set_handler);
  if (name == "zesMockSendPacket") return address_as<zes_mock_send_packet_fn>(send_packet);
  if (name == "zesMockFlushMessages") return address_as<zes_mock_flush_messages_fn>(flush_messages);
  return nullptr;
}

}  // namespace zes::mock
