#include "zes-top/source/live_source.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace zes::top {

std::string LiveSource::host_name() {
  utsname names{};
  ::uname(&names);
  return printable(names.nodename);
}

Result<std::unique_ptr<LiveSource>> LiveSource::open(const std::optional<std::string>& backend,
                                                     const std::optional<std::string>& owners,
                                                     IdleCards idle, const LiveSettings& settings) {
  return OwnerMap::open(owners).and_then([&](OwnerMap&& map) {
    return open_driver(backend, idle).map([&](const Sysman& sysman) {
      return std::make_unique<LiveSource>(sysman, settings, std::move(map));
    });
  });
}

LiveSource::LiveSource(const Sysman& sysman, const LiveSettings& settings, OwnerMap owners)
    : Source{std::move(owners)}, sysman_{sysman}, settings_{settings} {}

Result<> LiveSource::start() {
  if (auto chosen = choose(); !chosen) return chosen;
  // The first reading opens counters and looks up names, so the second begins the interval.
  read_cards();
  const auto sample = *next().value();
  // An empty list of processes counts, since one may start later.
  const auto has_data = [](const CardState& card) { return card.totals || card.processes; };
  if (std::ranges::any_of(sample.snapshot->cards, has_data)) return {};
  return fail(explain_no_value(sample));
}

Result<> LiveSource::start_even_if_silent() {
  if (sysman_.info().second_hand == 0) return start();
  if (auto chosen = choose(); !chosen) {
    zes_shim_status_t status{.size = sizeof status};
    sysman_.explain(nullptr, ZES_SHIM_TOPIC_DEVICES, 0, &status);
    const bool may_come =
        status.result == ZE_RESULT_ERROR_NOT_AVAILABLE || status.result == ZE_RESULT_SUCCESS;
    if (!readers_.empty() || !may_come) return chosen;
  }
  return next().map([](const auto& /*first*/) {});
}

Result<Sample> LiveSource::list() {
  return choose().map([&] {
    auto snapshot = blank_snapshot();
    for (auto& [address, reader] : readers_) snapshot.cards.push_back(reader.list());
    return sample_of(std::move(snapshot));
  });
}

Result<std::optional<Snapshot>> LiveSource::read() {
  const auto now = Clock::now();
  auto snapshot = blank_snapshot();
  snapshot.elapsed = std::chrono::round<std::chrono::microseconds>(now - begun_.value_or(now));
  begun_ = begun_.value_or(now);

  if (has_chosen_) {
    if (now >= discovery_due_) discover();
  } else if (const auto chosen = choose(); !chosen) {
    snapshot.absence = chosen.error();
    if (settings_.unattended) snapshot.absence->remedy.clear();
    return snapshot;
  }
  snapshot.cards = read_cards();
  owners_.refresh();
  return snapshot;
}

Snapshot LiveSource::blank_snapshot() const {
  const auto driver = sysman_.info();
  return {.stream = stream_,
          .time = std::chrono::system_clock::now(),
          .interval = settings_.interval,
          .backend = printable(driver.backend),
          .simulated = driver.simulated != 0,
          .second_hand = driver.second_hand != 0,
          .host = host_};
}

// It fails only if there is no such device, and may then be tried again.
Result<> LiveSource::choose() {
  discover();
  if (readers_.empty()) {
    auto error = sysman_.why(ZE_RESULT_ERROR_NOT_AVAILABLE, ZES_SHIM_TOPIC_DEVICES, nullptr);
    if (sysman_.is_simulated() || sysman_.info().second_hand != 0) return fail(error);
    if (!error.remedy.empty()) error.remedy += '\n';
    error.remedy += "to see zes-top at work on a simulated GPU, add --demo";
    return fail(error);
  }
  if (settings_.device) {
    const auto address = resolve_choice(sysman_, *settings_.device);
    if (!address) return fail(address.error());
    std::erase_if(readers_, [&](const auto& reader) { return reader.first != *address; });
  }
  has_chosen_ = true;
  return {};
}

// Without uevents the driver looks at every PCI function, so with many VFs a new card may wait a
// few seconds.
void LiveSource::discover() {
  constexpr std::size_t few_functions = 32;
  if (functions_ > few_functions) discovery_due_ = Clock::now() + refresh_period;

  for (const auto& device : sysman_.devices()) {
    const auto known = readers_.find(device.address());
    std::uint64_t generation = 0;
    if (known != readers_.end()) {
      // Another card at a known address has a handle of its own.
      if (known->second.handle() == device.handle) continue;
      generation = known->second.generation() + 1;
      readers_.erase(known);
    } else if (has_chosen_ && settings_.device) {
      continue;
    }
    readers_.try_emplace(device.address(), sysman_, device, settings_.extras, generation);
  }
}

// Entitlement counters get only the descriptors that no card's activity needs.
std::vector<CardState> LiveSource::read_cards() {
  std::vector<CardState> cards;
  std::optional<Error> shortage;
  functions_ = 0;
  for (auto& [address, reader] : readers_) {
    const auto& card = cards.emplace_back(reader.read(card_in_view_.value_or(address) == address));
    const auto counted = check_readable(card, /*by_function=*/true);
    if (!counted && counted.error().cause == Cause::exhausted) shortage = counted.error();
    functions_ += card.functions ? card.functions->size() : 1;
  }
  for (auto card = cards.begin(); auto& [address, reader] : readers_) {
    reader.add_entitlements(*card++, shortage);
  }
  return cards;
}

}  // namespace zes::top
