#include "zes-top/source/recording_source.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace zes::top {
namespace {

bool covers(const CardState& card, const PciAddress& address) {
  return card.info.address == address ||
         (card.functions && std::ranges::any_of(*card.functions, [&](const auto& vf) {
            return vf.address == address;
          }));
}

}  // namespace

Result<std::unique_ptr<RecordingSource>> RecordingSource::open(
    const std::string& file, const std::optional<DeviceChoice>& device,
    const std::optional<std::string>& owners, Window window) {
  auto map = OwnerMap::open(owners);
  if (!map) return fail(map.error());
  return Tape::open(file, window).map([&](Tape&& tape) {
    return std::make_unique<RecordingSource>(std::move(tape), device, std::move(*map));
  });
}

Result<std::optional<Snapshot>> RecordingSource::read() {
  while (true) {
    auto read = file_.next();
    if (!read) return read;
    auto& snapshot = *read;
    if (!snapshot) break;
    interval_ = std::min<std::chrono::milliseconds>(snapshot->interval, std::chrono::hours{1});
    if (!file_.follows_on()) sampler_.restart();
    if (!filter_.look_at(*snapshot)) continue;
    std::erase_if(snapshot->cards,
                  [&](const auto& card) { return !filter_.admits(card.info.address); });
    return read;
  }
  return filter_.check_seen(file_.name()).map([] { return std::optional<Snapshot>{}; });
}

Result<> CardFilter::check_seen(const std::string& name) const {
  if (!wanted_ || chosen_) return {};
  const auto* address = std::get_if<PciAddress>(&*wanted_);
  return fail(Cause::unavailable,
              address != nullptr ? fmt::format("{} has no GPU or VF at {}", name, address->str())
                                 : fmt::format("{} has no GPU with index {}", name,
                                               std::get<std::uint32_t>(*wanted_)));
}

// It first steps back two snapshots, since the recording may have a gap before `time`.
Result<> RecordingSource::seek(WallTime time, int lead) {
  constexpr std::chrono::microseconds tick{1};
  sampler_.restart();
  has_sought_ = true;
  for (int hop = 0; hop < 2; ++hop) {
    const auto found = file_.seek(time).and_then([&] { return file_.next(); });
    if (!found) return fail(found.error());
    if (*found) time = file_.position() - tick;
  }
  return file_.seek(time - lead * interval_);
}

std::optional<Error> RecordingSource::damage() const {
  const auto count = file_.skipped();
  if (count == 0) return std::nullopt;
  // After a seek, a line may have been counted twice.
  return passed_over(file_.name(), has_sought_ && count > 1 ? 0 : count, file_.damage());
}

Error passed_over(const std::string& name, std::uint64_t count, const std::string& damage) {
  const auto lines = count == 1   ? "a cut or damaged line was"
                     : count == 0 ? "cut or damaged lines were"
                                  : fmt::format("{} cut or damaged lines were", count);
  return {Cause::invalid, fmt::format("{}: {} passed over: {}", name, lines, damage)};
}

Error RecordingSource::too_short() const {
  return {Cause::unavailable, file_.name() + " ends before its first interval does"};
}

bool CardFilter::look_at(const Snapshot& snapshot) {
  if (!wanted_) return true;
  const auto* address = std::get_if<PciAddress>(&*wanted_);
  for (std::uint32_t index = 0; !chosen_ && index < snapshot.cards.size(); ++index) {
    const auto& card = snapshot.cards[index];
    if (address != nullptr ? covers(card, *address) : wanted_ == DeviceChoice{index}) {
      chosen_ = card.info.address;
    }
  }
  return chosen_.has_value();
}

}  // namespace zes::top
