#include "backend/sysfs/perf/pmu.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

// "44-59" or "3"
std::optional<std::uint64_t> parse_bit_range(std::string_view text) {
  const bool single = text.find('-') == std::string_view::npos;
  const auto low = parse_number<unsigned>(take_field(text, '-'));
  const auto high = single ? low : parse_number<unsigned>(text);
  if (!low || !high || *low > *high || *high > 63) return std::nullopt;
  constexpr auto ones = ~std::uint64_t{0};
  return (ones << *low) & (ones >> (63 - *high));
}

// "0", "2-3" or "4,12"
std::optional<std::uint16_t> parse_first_cpu(std::string_view text) {
  return parse_number<std::uint16_t>(text.substr(0, text.find_first_of(",-")));
}

struct EventTerm {
  std::string field;
  std::uint64_t value;
};

// "event=0x02,edge", where a term without a value means 1.
std::optional<std::vector<EventTerm>> parse_event_terms(std::string_view text) {
  constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  std::vector<EventTerm> terms;
  do {
    auto term = take_field(text, ',');
    const bool bare = term.find('=') == std::string_view::npos;
    const auto field = take_field(term, '=');
    const auto value = parse_kernel_number<std::uint64_t>(bare ? "1" : term);
    const bool named =
        !field.empty() && field.find_first_not_of(name_characters) == std::string_view::npos;
    if (!named || !value) return std::nullopt;
    terms.push_back({std::string{field}, *value});
  } while (!text.empty());
  return terms;
}

}  // namespace

std::optional<PmuField> PmuField::parse(std::string_view text) {
  constexpr std::array<std::string_view, 3> words{"config", "config1", "config2"};
  PmuField field;
  field.word_ = std::ranges::find(words, take_field(text, ':')) - words.begin();
  if (field.word_ == words.size()) return std::nullopt;
  do {
    const auto bits = parse_bit_range(take_field(text, ','));
    if (!bits) return std::nullopt;
    field.mask_ |= *bits;
  } while (!text.empty());
  return field;
}

bool PmuField::set(PerfEvent& event, std::uint64_t value) const {
  auto word = event.config[word_] & ~mask_;
  for (auto left = mask_; left != 0 && value != 0; left &= left - 1, value >>= 1U) {
    if ((value & 1U) != 0) word |= left & -left;
  }
  if (value != 0) return false;
  event.config[word_] = word;
  return true;
}

std::string Pmu::name_for(std::string_view driver, const PciAddress& card) {
  auto name = fmt::format("{}_{}", driver, card.str());
  std::ranges::replace(name, ':', '_');
  return name;
}

Result<Pmu> Pmu::find(const Dir& root, std::string_view name) {
  auto dir = root / "sys/bus/event_source/devices" / name;
  const auto type = dir.read_number<std::uint32_t>("type");
  if (!type) return fail(type.error());

  // A device's counters are the same from every CPU, so a PMU that names none gets the first.
  const auto cpu = dir.read("cpumask", parse_first_cpu);
  if (!cpu && cpu.error().cause == Cause::exhausted) return fail(cpu.error());
  return Pmu{std::move(dir), {.type = *type, .cpu = cpu.value_or(0)}};
}

Result<PmuField> Pmu::field(std::string_view name) const {
  // A whole word, as in i915's "config=0x2000", needs no file.
  if (auto word = PmuField::parse(std::string{name} + ":0-63")) return *word;
  return (dir_ / "format").read(name, PmuField::parse);
}

Result<PerfEvent> Pmu::event(std::string_view name) const {
  const auto events = dir_ / "events";
  const auto terms = events.read(name, parse_event_terms);
  if (!terms) return fail(terms.error());

  auto made = blank_;
  for (const auto& term : *terms) {
    const auto place = field(term.field);
    if (!place) return fail(place.error());
    if (!place->set(made, term.value)) {
      return fail(Cause::failed, events.path(name) + ": too large a value for " + term.field);
    }
  }
  return made;
}

}  // namespace zes::sysfs
