#include "backend/mock/messages/mailbox.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace zes::mock {
namespace {

constexpr std::string_view no_handler = "was not delivered: the service has no handler";

std::string describe_message(const Message& message, std::string_view what) {
  const auto sender = message.job == 0 ? "" : fmt::format(" from job {}", message.job);
  return fmt::format("message {}{} to service {} {}", message.id, sender, message.service, what);
}

Result<Reply> call_handler(const Mailbox::Handler& handler, const Message& message,
                           std::uint64_t timestamp_us) {
  if (!handler) return fail(Cause::invalid, std::string{no_handler});
  try {
    return handler(message, timestamp_us);
  } catch (const std::exception& error) {
    return fail(Cause::failed, fmt::format("made its handler throw: {}", error.what()));
  } catch (...) {
    return fail(Cause::failed, "made its handler throw");
  }
}

}  // namespace

void Mailbox::send(std::uint64_t job, Sender& sender, const JobPacket& packet, Stamp stamp) {
  const std::scoped_lock lock{mutex_};
  Packet addressed = packet.packet;
  addressed[0] |= encode_header({.id = sender.open_});
  auto progress = reassembly_.take(job, packet.service, addressed);
  if (!progress) {
    const Message unknown{sender.open_, job, packet.service, {}};
    lose(reassembly_.drop(std::exchange(sender.open_, 0)).value_or(unknown),
         "was refused: " + progress.error().reason);
    return;
  }
  auto& whole = progress->whole;
  sender.open_ = whole ? 0 : progress->id;
  if (!whole) return;
  if (!handlers_.contains(packet.service)) {
    lose(*whole, no_handler);
  } else if (due_.size() == most_due) {
    lose(*whole, fmt::format("was not delivered: {} messages were waiting already", most_due));
  } else {
    if (!sender.answer_) sender.answer_ = std::make_shared<Sender::Answer>();
    due_.push_back({std::move(*whole), stamp, sender.answer_});
  }
}

void Mailbox::abort(Sender& sender) {
  const std::scoped_lock lock{mutex_};
  if (const auto message = reassembly_.drop(std::exchange(sender.open_, 0))) {
    lose(*message, "was left unfinished: the job failed before its END");
  }
}

Reply Mailbox::reply(const Sender& sender) const {
  const std::scoped_lock lock{mutex_};
  return sender.answer_ ? sender.answer_->reply : Reply{};
}

bool Mailbox::has_handlers() const {
  const std::scoped_lock lock{mutex_};
  return !handlers_.empty();
}

std::optional<Duration> Mailbox::next_due() const {
  const std::scoped_lock lock{mutex_};
  return due_.empty() ? std::nullopt : std::optional{due_.front().stamp.at};
}

void Mailbox::set_handler(std::uint32_t service, Handler handler) {
  const std::scoped_lock lock{mutex_};
  if (handler) {
    handlers_[service] = std::move(handler);
  } else {
    handlers_.erase(service);
  }
}

void Mailbox::deliver(Duration until) {
  std::unique_lock lock{mutex_};
  // On the real clock, jobs may send faster than a handler returns. This call must still end.
  if (!due_.empty()) until = std::min(until, due_.back().stamp.at);
  while (!due_.empty() && due_.front().stamp.at <= until) {
    const Due due = std::move(due_.front());
    due_.pop_front();
    const auto handler = handler_of(due.message.service);
    lock.unlock();
    const auto answer = call_handler(handler, due.message, due.stamp.timestamp_us);
    lock.lock();
    if (!answer) {
      lose(due.message, answer.error().reason);
    } else if (due.message.id > due.answer->message) {
      // Otherwise a later message was answered meanwhile, in a nested call or on another thread.
      *due.answer = {due.message.id, *answer};
    }
  }
}

Result<Mailbox::Receipt> Mailbox::inject(std::uint32_t service, const Packet& packet,
                                         std::uint64_t timestamp_us) {
  std::unique_lock lock{mutex_};
  const auto header = reassembly_.check(0, service, packet);
  if (!header) return fail(header.error());
  const auto handler = handler_of(service);
  if (header->end && !handler) {
    return fail(Cause::invalid, fmt::format("service {} has no handler", service),
                "call zesMockSetHandler first");
  }
  const auto [id, whole] = reassembly_.take(0, service, packet).value();
  lock.unlock();
  if (!whole) return Receipt{id, {}};
  const auto answer = call_handler(handler, *whole, timestamp_us);
  if (!answer) throw std::runtime_error{describe_message(*whole, answer.error().reason)};
  return Receipt{id, *answer};
}

Result<> Mailbox::flush() {
  deliver();
  const std::scoped_lock lock{mutex_};
  for (const auto& message : reassembly_.drop_injected()) {
    lose(message, "was left unfinished: it had no END");
  }
  const auto lost = std::exchange(lost_, 0);
  if (lost == 0) return {};
  if (lost == 1) return fail(Cause::invalid, first_loss_);
  return fail(Cause::invalid, fmt::format("{} (the first of {} lost)", first_loss_, lost));
}

Mailbox::Handler Mailbox::handler_of(std::uint32_t service) const {
  const auto found = handlers_.find(service);
  return found == handlers_.end() ? nullptr : found->second;
}

void Mailbox::lose(const Message& message, std::string_view why) {
  if (lost_++ == 0) first_loss_ = describe_message(message, why);
}

}  // namespace zes::mock
