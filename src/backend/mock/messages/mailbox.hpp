#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "backend/mock/messages/packet.hpp"
#include "backend/mock/mock_clock.hpp"

namespace zes::mock {

using Reply = std::array<std::uint64_t, 2>;

// When a packet is sent.
struct Stamp {
  Duration at{};
  std::uint64_t timestamp_us = 0;  // the same, on the clock of the engine counters
};

// What one run of a job keeps for the mailbox. It allocates nothing until a message is queued.
class Sender {
  friend class Mailbox;

  struct Answer {
    std::uint64_t message = 0;
    Reply reply{};
  };

  std::uint64_t open_ = 0;
  std::shared_ptr<Answer> answer_;  // queued messages may outlive the job
};

// A card's device messages, from packets to handlers. Every call is safe from any thread. It calls
// nothing while it holds its lock, so a card may use it under its own, except where handlers run.
class Mailbox {
 public:
  using Handler = std::function<Reply(const Message& message, std::uint64_t timestamp_us)>;

  static constexpr std::size_t most_due = 4096;

  // A job's next packet. Its END queues the message, unless the service has no handler or the queue
  // is full: then the message is dropped, and `flush` tells.
  void send(std::uint64_t job, Sender& sender, const JobPacket& packet, Stamp stamp);

  // The job has failed. If it was in mid-message, that is dropped, and `flush` tells.
  void abort(Sender& sender);

  // The reply to the latest of the job's messages that was delivered, or zeros.
  Reply reply(const Sender& sender) const;

  // Whether any service has a handler. If none has, the clock need not stop for messages.
  bool has_handlers() const;

  // When the oldest queued message ended.
  std::optional<Duration> next_due() const;

  // An empty handler removes the service's. A call of the old one that is under way runs on.
  void set_handler(std::uint32_t service, Handler handler);

  // The rest run handlers, so the caller must hold no lock.

  // Delivers the queued messages that ended by `until`, oldest first. One whose handler throws, or
  // has been removed, is dropped, and `flush` tells.
  void deliver(Duration until = Duration::max());

  struct Receipt {
    std::uint64_t id;
    Reply reply;  // zeros before the END
  };

  // Takes a packet from the test, and delivers its message at the END. A refused packet, such as an
  // END with no handler, leaves its message as it was. If the handler throws, the message has ended
  // all the same, and this throws std::runtime_error.
  Result<Receipt> inject(std::uint32_t service, const Packet& packet, std::uint64_t timestamp_us);

  // Delivers, and drops the open injected messages. Fails if any was dropped since the last flush.
  Result<> flush();

 private:
  struct Due {
    Message message;
    Stamp stamp;
    std::shared_ptr<Sender::Answer> answer;
  };

  // These need the lock.
  Handler handler_of(std::uint32_t service) const;
  void lose(const Message& message, std::string_view why);

  mutable std::mutex mutex_;
  Reassembly reassembly_;
  std::map<std::uint32_t, Handler> handlers_;
  std::deque<Due> due_;
  std::uint64_t lost_ = 0;  // since the last flush; only the first is described
  std::string first_loss_;
};

}  // namespace zes::mock
