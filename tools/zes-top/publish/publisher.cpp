#include "zes-top/publish/publisher.hpp"

#include <poll.h>

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "zes-top/os/privileges.hpp"
#include "zes-top/os/signals.hpp"

namespace zes::top {
namespace {

constexpr std::chrono::milliseconds greeting_gap{100};

Result<> check_is_no_card(std::optional<PciAddress> vf, const Snapshot& host) {
  for (const auto& card : host.cards) {
    if (card.info.address != vf) continue;
    return fail(Cause::invalid,
                fmt::format("--publish: {} is a physical function, not a VF", vf->str()),
                "leave the address out to publish the host; -d narrows that to one card");
  }
  return {};
}

}  // namespace

Result<Publisher> Publisher::open(const std::vector<Publication>& publications) {
  const auto sockets =
      publications.size() - std::ranges::count(publications, Medium::file, &Publication::medium);
  Publisher publisher;
  for (const auto& publication : publications) {
    auto sink = make_sink(publication, sockets);
    if (!sink) return fail(sink.error());
    auto& channel = publisher.channels_.emplace_back(Channel{publication, std::move(*sink)});
    if (publication.vf) channel.content.vf.emplace(*publication.vf);
  }
  return publisher;
}

Result<> Publisher::start(const std::shared_ptr<const Snapshot>& host) {
  for (const auto& channel : channels_) {
    if (auto checked = check_is_no_card(channel.publication.vf, *host); !checked) return checked;
  }
  send(host);
  for (const auto& channel : channels_) {
    if (!channel.status) return channel.status;
  }
  return {};
}

Line Publisher::publish(const std::shared_ptr<const Snapshot>& host) {
  auto line = send(host);
  for (auto& channel : channels_) {
    channel.warning.update(channel.status ? std::nullopt : std::optional{channel.status.error()});
  }
  return line;
}

Line Publisher::send(const std::shared_ptr<const Snapshot>& host) {
  Line host_line;
  for (auto& channel : channels_) {
    auto& content = channel.content;
    content.host = host;
    if (content.vf) content.vf->update(*host);
    if (channel.publication.is_of_whole_host()) {
      if (!host_line) host_line = std::make_shared<std::string>(encode(*host));
      content.host_line = host_line;
    }
    channel.status = with_user_rights([&] { return channel.sink->publish(content); });
  }
  return host_line;
}

void Publisher::greet(const Snapshot& host) {
  for (auto& channel : channels_) {
    if (!channel.content.vf || !channel.sink->has_newcomers()) continue;
    channel.content.vf->update(host);
    channel.sink->greet_newcomers(channel.content);
  }
  next_greeting_ = Clock::now() + greeting_gap;
}

Wake Publisher::serve_until(Time due) {
  // Also when samples take longer than their interval, readers get a turn.
  for (Time deadline{}; attend(deadline);) {
    const auto now = Clock::now();
    if (now >= due) return Wake::due;
    const bool awaited = std::ranges::any_of(
        channels_, [](const Channel& channel) { return channel.sink->has_newcomers(); });
    if (awaited && now >= next_greeting_) return Wake::early;
    deadline = awaited ? std::min(due, next_greeting_) : due;
  }
  return Wake::stop;
}

// Waits for one round of events. Returns false on a request to stop.
bool Publisher::attend(Time deadline) {
  std::vector<pollfd> events;
  events.reserve(channels_.size());
  for (const auto& channel : channels_) events.push_back({channel.sink->events(), POLLIN});
  if (!wait_for(events, deadline)) return false;
  for (std::size_t index = 0; index < events.size(); ++index) {
    if (events[index].revents != 0) channels_[index].sink->attend(channels_[index].content);
  }
  return true;
}

}  // namespace zes::top
