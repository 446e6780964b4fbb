#include "zes-top/source/recording_source.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include <fmt/core.h>

#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

bool covers(const CardState& card, const PciAddress& address) {
  return card.info.address == address ||
         (card.functions && std::ranges::any_of(*card.functions, [&](const auto& vf) {
            return vf.address == address;
          }));
}

Result<UniqueFd> open_input(const std::string& file) {
  if (file != "-") return open_as_user(file, O_RDONLY);
  UniqueFd copy{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  if (!copy) return fail(error_from_errno(errno, "stdin"));
  return copy;
}

}  // namespace

Result<std::unique_ptr<RecordingSource>> RecordingSource::open(
    const std::string& file, const std::optional<DeviceChoice>& device,
    const std::optional<std::string>& owners) {
  auto map = OwnerMap::open(owners);
  if (!map) return fail(map.error());
  auto input = open_input(file);
  if (!input) return fail(Cause::invalid, input.error().reason);
  return std::make_unique<RecordingSource>(
      Recording{std::move(*input), file == "-" ? "stdin" : file}, device, std::move(*map));
}

Result<std::optional<Snapshot>> RecordingSource::read() {
  while (true) {
    auto read = file_.next();
    if (!read) return read;
    auto& snapshot = *read;
    if (!snapshot) break;
    interval_ = std::min<std::chrono::milliseconds>(snapshot->interval, std::chrono::hours{1});
    if (keep_wanted_card(*snapshot)) return read;
  }
  if (!wanted_ || chosen_) return std::nullopt;
  const auto* address = std::get_if<PciAddress>(&*wanted_);
  return fail(Cause::unavailable,
              address != nullptr
                  ? fmt::format("{} has no GPU or VF at {}", file_.name(), address->str())
                  : fmt::format("{} has no GPU with index {}", file_.name(),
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
    if (const auto& snapshot = *found) time = snapshot->time - tick;
  }
  return file_.seek(time - lead * interval_);
}

std::optional<Error> RecordingSource::damage() const {
  const auto count = file_.skipped();
  if (count == 0) return std::nullopt;
  // After a seek, a line may have been counted twice.
  const auto lines = count == 1    ? "a cut or damaged line was"
                     : has_sought_ ? "cut or damaged lines were"
                                   : fmt::format("{} cut or damaged lines were", count);
  return Error{Cause::invalid,
               fmt::format("{}: {} passed over: {}", file_.name(), lines, file_.damage())};
}

Error RecordingSource::too_short() const {
  return {Cause::unavailable, file_.name() + " ends before its first interval does"};
}

// Tells whether that card has been seen by now.
bool RecordingSource::keep_wanted_card(Snapshot& snapshot) {
  if (!wanted_) return true;
  const auto* address = std::get_if<PciAddress>(&*wanted_);
  for (std::uint32_t index = 0; !chosen_ && index < snapshot.cards.size(); ++index) {
    const auto& card = snapshot.cards[index];
    if (address != nullptr ? covers(card, *address) : wanted_ == DeviceChoice{index}) {
      chosen_ = card.info.address;
    }
  }
  std::erase_if(snapshot.cards, [&](const auto& card) { return card.info.address != chosen_; });
  return chosen_.has_value();
}

}  // namespace zes::top
