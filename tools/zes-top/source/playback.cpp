#include "zes-top/source/playback.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/source/readings.hpp"

namespace zes::top {
namespace {

bool covers(const CardState& card, const PciAddress& address) {
  return card.info.address == address ||
         (card.functions && std::ranges::any_of(*card.functions, [&](const auto& vf) {
            return vf.address == address;
          }));
}

bool never_falls(const std::vector<zes_engine_stats_t>& before,
                 const std::vector<zes_engine_stats_t>& after) {
  for (std::size_t index = 0; index < std::min(before.size(), after.size()); ++index) {
    if (after[index].activeTime < before[index].activeTime) return false;
  }
  return true;
}

// The library promises this (N5), but a file may have been edited.
bool can_follow(const DeviceReading& before, const DeviceReading& after) {
  if (!before.totals || !after.totals) return true;
  return before.identity.engines == after.identity.engines &&
         never_falls(*before.totals, *after.totals) &&
         (!before.by_function || !after.by_function ||
          std::ranges::equal(*before.by_function, *after.by_function, never_falls));
}

Result<UniqueFd> open_input(const std::string& file) {
  if (file != "-") return open_as_user(file, O_RDONLY);
  UniqueFd copy{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  if (!copy) return fail(error_from_errno(errno, "stdin"));
  return copy;
}

}  // namespace

Playback::Playback(Recording file, std::optional<DeviceChoice> wanted, OwnerMap owners)
    : file_{std::move(file)}, wanted_{wanted}, owners_{std::move(owners)} {}

Result<Playback> Playback::open(const RecordingChoice& choice) {
  auto owners = OwnerMap::open(choice.owners);
  if (!owners) return fail(owners.error());
  auto input = open_input(choice.file);
  if (!input) return fail(Cause::invalid, input.error().reason);
  return Playback{{std::move(*input), choice.file == "-" ? "stdin" : choice.file},
                  choice.device,
                  std::move(*owners)};
}

Result<std::optional<Sample>> Playback::next() {
  while (true) {
    const auto read = file_.next();
    if (!read) return fail(read.error());
    const auto& snapshot = *read;
    if (!snapshot) break;
    if (choose(*snapshot)) return sample_of(*snapshot);
  }
  if (!wanted_ || chosen_) return std::nullopt;
  const auto* address = std::get_if<PciAddress>(&*wanted_);
  return fail(Cause::unavailable,
              address != nullptr
                  ? fmt::format("{} has no GPU or VF at {}", file_.name(), address->str())
                  : fmt::format("{} has no GPU with index {}", file_.name(),
                                std::get<std::uint32_t>(*wanted_)));
}

Result<std::optional<Sample>> Playback::next_interval() {
  while (true) {
    auto read = next();
    if (!read) return read;
    if (const auto& sample = *read; !sample || sample->interval.count() != 0) return read;
  }
}

std::vector<const DeviceReading*> Playback::readings() const {
  std::vector<const DeviceReading*> latest;
  for (const auto& [address, card] : cards_) {
    if (const auto& last = card.track.last()) latest.push_back(&*last);
  }
  return latest;
}

// It goes back by snapshots first, since a gap may be longer than the lead.
Result<> Playback::seek(WallTime time, int lead) {
  constexpr std::chrono::microseconds tick{1};
  stream_.reset();
  has_sought_ = true;
  for (int hop = 0; hop < 2; ++hop) {
    const auto found = file_.seek(time).and_then([&] { return file_.next(); });
    if (!found) return fail(found.error());
    if (const auto& snapshot = *found) time = snapshot->time - tick;
  }
  return file_.seek(time - lead * beat_);
}

void Playback::warn_of_damage() const {
  const auto count = file_.skipped();
  if (count == 0) return;
  // After a seek, a line may have been counted twice.
  const auto lines = count == 1    ? "a cut or damaged line was"
                     : has_sought_ ? "cut or damaged lines were"
                                   : fmt::format("{} cut or damaged lines were", count);
  report(
      {Cause::invalid, fmt::format("{}: {} passed over: {}", file_.name(), lines, file_.damage())});
}

Error Playback::too_short() const {
  return {Cause::unavailable, file_.name() + " ends before its first interval does"};
}

// Whether the wanted card has been seen by now.
bool Playback::choose(const Snapshot& snapshot) {
  if (!wanted_ || chosen_) return true;
  const auto* address = std::get_if<PciAddress>(&*wanted_);
  for (std::uint32_t index = 0; const auto& card : snapshot.cards) {
    if (address != nullptr ? covers(card, *address) : wanted_ == DeviceChoice{index++}) {
      chosen_ = card.info.address;
    }
  }
  return chosen_.has_value();
}

Sample Playback::sample_of(const Snapshot& snapshot) {
  Sample sample{.time = snapshot.time,
                .backend = printable(snapshot.backend),
                .simulated = snapshot.simulated};
  if (snapshot.absence) sample.absence = shown(*snapshot.absence);
  auto earlier = std::exchange(cards_, {});
  if (stream_ == snapshot.stream && snapshot.elapsed > elapsed_) {
    sample.interval = snapshot.elapsed - elapsed_;
  } else {
    earlier.clear();
  }
  stream_ = snapshot.stream;
  elapsed_ = snapshot.elapsed;
  beat_ = std::min<std::chrono::milliseconds>(snapshot.interval, std::chrono::hours{1});

  for (const auto& state : snapshot.cards) {
    if (chosen_ && state.info.address != *chosen_) continue;
    auto reading = reading_of(state);
    reading.simulated = snapshot.simulated;
    auto card = std::move(earlier[state.info.address]);
    const auto& last = card.track.last();
    if (!last || card.generation != state.generation || !can_follow(*last, reading)) {
      card = {state.generation, std::bit_cast<zes_device_handle_t>(++handles_)};
    }
    reading.handle = card.handle;  // only ever compared
    owners_.apply(sample.devices.emplace_back(
        card.track.advance(std::move(reading), is_second_hand(snapshot.backend))));
    cards_.emplace(state.info.address, std::move(card));
  }
  return sample;
}

}  // namespace zes::top
