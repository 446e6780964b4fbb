// Device messages, against a plain model. Each packet is three bytes of input: the low byte of its
// header, its id, and a byte for its service, for how often it is sent, and for a flush after it.

#include <map>

#include "backend/mock/messages/mailbox.hpp"
#include "fuzzer.hpp"

namespace zes::test {
namespace {

class CheckedMailbox {
 public:
  CheckedMailbox() {
    for (std::uint32_t service = 0; service < unheard_service; ++service) {
      box_.set_handler(service, [this](const mock::Message& message, std::uint64_t) {
        require(message.words == open_.at(message.id).words, "a message holds what was sent");
        return mock::Reply{message.id, 1};
      });
    }
  }

  // Whether the packet was taken.
  bool send(std::uint64_t flags, std::uint64_t id, std::uint32_t service) {
    const bool begin = (flags & 1U) != 0;
    const bool end = (flags & 2U) != 0;
    const auto count = flags >> 5U;
    mock::Packet packet{flags | id << 8U};
    for (auto& word : std::span{packet}.subspan(1)) word = ++last_word_;

    const auto found = open_.find(id);
    const bool fits = begin ? end || open_.size() < 256
                            : found != open_.end() && found->second.service == service &&
                                  found->second.words.size() + count <= 1024;
    const bool valid = fits && (flags & 0x1cU) == 0 && (!end || service != unheard_service);
    if (valid) {
      if (begin) id = ++last_id_;
      open_[id].service = service;
      for (std::size_t i = 1; i <= count; ++i) open_[id].words.push_back(packet.at(i));
    }

    const auto receipt = box_.inject(service, packet, {});
    require(receipt.has_value() == valid, "just the packets that keep the rules are taken");
    if (!receipt) return false;
    require(receipt->id == id, "no id is used twice");
    require(receipt->reply == (end ? mock::Reply{id, 1} : mock::Reply{}), "only END is answered");
    if (end) open_.erase(id);
    return true;
  }

  void flush() {
    require(box_.flush().has_value() == open_.empty(), "an unfinished message is reported");
    open_.clear();
  }

 private:
  static constexpr std::uint32_t unheard_service = 3;

  mock::Mailbox box_;
  std::map<std::uint64_t, mock::Message> open_;
  std::uint64_t last_id_ = 0;
  std::uint64_t last_word_ = 0;
};

}  // namespace

void fuzz(std::string_view input) {
  CheckedMailbox box;
  int budget = 400;  // enough to pass both limits
  for (; input.size() >= 3; input.remove_prefix(3)) {
    const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(input[at]); };
    for (int times = (byte(2) & 0xf0U) == 0xf0U ? 150 : 1; times > 0 && budget > 0; --times) {
      if (!box.send(byte(0), byte(1), byte(2) & 3U)) break;
      --budget;
    }
    if ((byte(2) & 0xcU) == 0xcU) box.flush();
  }
  box.flush();
}

}  // namespace zes::test
