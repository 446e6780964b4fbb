#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "snapshot/codec.hpp"
#include "snapshot/json_node.hpp"
#include "snapshot/words.hpp"
#include "support/text.hpp"

namespace zes {
namespace {

using decoding::BoundedDocument;
using decoding::Damage;
using decoding::max_text_bytes;
using decoding::Node;

constexpr std::size_t max_cards = 256;
constexpr std::uint32_t max_tiles = 16;
constexpr std::size_t max_engines = 256;
constexpr std::size_t max_functions = 256;
constexpr std::size_t max_sensors = 64;
constexpr std::size_t max_processes = 16384;
constexpr std::size_t max_errors = 65536;
constexpr std::uint64_t max_interval_ms = max_count / 1000;

std::uint64_t any_whole(Node node) { return node.whole(); }

std::uint32_t tile_of(Node node, std::uint32_t tile, const CardInfo& info) {
  node.require(tile < info.tiles, "names a tile that the card lacks");
  return tile;
}

CardInfo decode_info(Node card) {
  const auto tiles = card["tiles"];
  const auto tile_count = tiles.is_null() ? 1 : tiles.whole(max_tiles);
  tiles.require(tile_count > 0, "is 0");
  return {.address = card["address"].parsed<PciAddress>(),
          .vendor_id = card["vendor_id"].whole<std::uint16_t>(),
          .device_id = card["device_id"].whole<std::uint16_t>(),
          .revision = card["revision"].whole_or_zero<std::uint16_t>(),
          .driver = card["driver"].text(),
          .name = card["name"].text(),
          .integrated = card["integrated"].flag(),
          .tiles = tile_count,
          .link = {.generation = card["link_generation"].whole_or_zero<std::uint32_t>(),
                   .width = card["link_width"].whole_or_zero<std::uint32_t>()}};
}

ClockFacts decode_facts(const ClockKind& /*kind*/, Node clock) {
  return {.media = clock["media"].flag(),
          .min_mhz = clock["min_mhz"].maybe(&Node::real),
          .max_mhz = clock["max_mhz"].maybe(&Node::real)};
}

ClockState decode_value(const ClockKind& /*kind*/, Node value) {
  ClockState state{.actual_mhz = value["actual_mhz"].maybe(&Node::real),
                   .requested_mhz = value["requested_mhz"].maybe(&Node::real),
                   .efficient_mhz = value["efficient_mhz"].maybe(&Node::real)};
  if (value["throttle"].is_null()) return state;
  const auto reasons = value["throttle"].list(max_sensors, &Node::text);
  for (const auto& [word, member] : throttle_words) {
    state.throttle.*member = std::ranges::find(reasons, word) != reasons.end();
  }
  return state;
}

MemoryFacts decode_facts(const MemoryKind& /*kind*/, Node memory) {
  return {.on_device = memory["on_device"].flag(), .size_bytes = memory["size_bytes"].whole()};
}

std::uint64_t decode_value(const MemoryKind& /*kind*/, Node value) { return value.whole(); }

EnergyScope decode_facts(const EnergyKind& /*kind*/, Node meter) {
  return meter["scope"].word<EnergyScope>(scope_words);
}

EnergyCount decode_value(const EnergyKind& /*kind*/, Node value) {
  return {.microjoules = value["microjoules"].whole(),
          .timestamp_us = value["timestamp_us"].count()};
}

Site decode_facts(const PlainKind& /*kind*/, Node sensor) {
  return sensor["site"].word<Site>(site_words);
}

double decode_value(const PlainKind& /*kind*/, Node value) { return value.real(); }

template <typename T>
void decode_into(T& value, Node node) {
  if constexpr (HasListedMembers<T>) {
    for_each_member(value, [&](auto key, auto& member) { decode_into(member, node[key]); });
  } else if constexpr (std::same_as<T, bool>) {
    value = node.flag();
  } else if constexpr (std::unsigned_integral<T>) {
    value = node.whole<T>();
  } else if constexpr (std::same_as<T, EngineClass>) {
    const auto* found = std::ranges::find(engine_classes, node.text(), class_name);
    node.require(found != engine_classes.end(), "is an unknown word");
    value = *found;
  } else if (!node.is_null()) {
    decode_into(value.emplace(), node);
  }
}

template <typename Facts, typename Value>
Facts decode_facts(const SettingKind<Facts, Value>& /*kind*/, Node setting) {
  Facts facts;
  decode_into(facts, setting);
  return facts;
}

template <typename Facts, typename Value>
Value decode_value(const SettingKind<Facts, Value>& /*kind*/, Node node) {
  Value value;
  decode_into(value, node);
  return value;
}

Owner decode_owner(Node node) {
  return {node["kind"].text(), node["name"].text(), node["title"].text()};
}

ProcessState decode_process(Node node) {
  ProcessState process{.pid = node["pid"].whole<std::uint32_t>(),
                       .name = node["name"].text(),
                       .memory_bytes = node["memory_bytes"].maybe(any_whole),
                       .since_us = node["since_us"].count(),
                       .timestamp_us = node["timestamp_us"].count(),
                       .function = node["function"].whole_or_zero<std::uint32_t>(max_functions - 1),
                       .owner = node["owner"].maybe(decode_owner),
                       .resident_bytes = node["resident_bytes"].maybe(any_whole)};
  if (!process.resident_bytes) process.resident_bytes = process.memory_bytes;
  const auto busy_us =
      node["busy_us"].list(max_engines, [](Node busy) { return busy.maybe(&Node::count); });
  std::copy_n(busy_us.begin(), std::min(busy_us.size(), process.busy_us.size()),
              process.busy_us.begin());
  if (node["engines"].is_null()) return process;
  const auto engines = node["engines"].list(
      max_engines, [](Node count) { return count.whole<std::uint32_t>(max_engines); });
  std::copy_n(engines.begin(), std::min(engines.size(), process.engines.size()),
              process.engines.begin());
  return process;
}

Holder decode_holder(Node node) {
  return {node["pid"].whole<std::uint32_t>(), node["start_ticks"].whole(), node["cgroup"].text()};
}

Error decode_error(Node node) {
  return {node["cause"].word<Cause>(cause_words, Cause::failed), node["reason"].text(),
          node["remedy"].text()};
}

// Release 0.1.0 wrote no such key, and had two backends to which it would apply.
bool is_second_hand(Node root) {
  const auto backend = root["backend"].text();
  return root["second_hand"].flag() || backend == "relay" || backend == "replay";
}

// All that may stand for one of the line's errors.
class Decoder {
 public:
  Snapshot snapshot(Node root) && {
    using std::chrono::microseconds;
    if (!root["errors"].is_null()) errors_ = root["errors"].list(max_errors, decode_error);
    root["stream"].require(!root["stream"].is_null(), {});
    return {.stream = root["stream"].text(),
            .time = std::chrono::system_clock::time_point{microseconds{root["time_us"].count()}},
            .elapsed = microseconds{root["elapsed_us"].count()},
            .interval = std::chrono::milliseconds{root["interval_ms"].whole(max_interval_ms)},
            .backend = root["backend"].text(),
            .simulated = root["simulated"].flag(),
            .second_hand = is_second_hand(root),
            .cards = root["cards"].sorted_list(
                max_cards, [&](Node node) { return card(node); },
                [](const CardState& state) { return state.info.address; }),
            .absence = root["absence"].maybe([&](Node node) { return error(node); }),
            .host = root["host"].text()};
  }

 private:
  Error error(Node node) {
    const auto index = node["error"].whole();
    node["error"].require(index < errors_.size(), "is not in the list of errors");
    copied_bytes_ += errors_[index].reason.size() + errors_[index].remedy.size();
    node["error"].require(copied_bytes_ <= 4 * max_line_bytes, "repeats too much text");
    return errors_[index];
  }

  template <typename Read>
  auto result(Node node, Read read) -> Result<std::invoke_result_t<Read, Node>> {
    if (node.is_null()) return fail(not_recorded());
    if (node.has("error")) return fail(error(node));
    return std::invoke(read, node);
  }

  CardState card(Node node) {
    CardState card{.info = decode_info(node),
                   .generation = node["generation"].whole_or_zero(),
                   .power = node["power"].word<PowerState>(power_words, PowerState::observed),
                   .discontinuities = node["discontinuities"].whole_or_zero(max_count),
                   .unobserved_us = node["unobserved_us"].whole_or_zero(max_count),
                   .source = node["source"].text()};
    const auto engine = [&](Node name) {
      const auto id = name.parsed<EngineId>();
      tile_of(name, id.tile, card.info);
      return id;
    };
    card.engines = result(node["engines"], [&](Node list) {
      return list.sorted_list(max_engines, engine, std::identity{});
    });
    card.functions = result(node["functions"], [&](Node list) {
      auto functions = list.list(max_functions, [&](Node item) { return function(item); });
      list.require(!functions.empty(), "lacks the PF");
      return functions;
    });
    card.totals = result(node["totals"], [&](Node value) { return totals(value, card); });
    for_each_kind([&](const auto& kind) { card.sensors[kind] = sensors(kind, node, card.info); });
    if (card.info.integrated && card.sensors.energy_meters) {
      for (auto& meter : *card.sensors.energy_meters) {
        if (meter.facts == EnergyScope::tile) meter.facts = EnergyScope::gpu;
      }
    }
    card.processes = result(node["processes"], [](Node list) {
      return list.sorted_list(max_processes, decode_process, &ProcessState::pid);
    });
    return card;
  }

  FunctionState function(Node node) {
    FunctionState state{
        .address = node["address"].maybe(&Node::parsed<PciAddress>),
        .schedule = {.quantum_ms = result(node["quantum_ms"],
                                          [](Node ms) { return ms.whole<std::uint32_t>(); }),
                     .priority = result(node["priority"], &Node::text),
                     .preempt_timeout_us = node["preempt_timeout_us"].maybe(
                         [](Node us) { return us.whole<std::uint32_t>(); }),
                     .keeps_idle_turn = node["keeps_idle_turn"].maybe(&Node::flag)},
        .vram_quota_bytes = result(node["vram_quota_bytes"], any_whole)};
    if (!node["holders"].is_null()) {
      state.holders =
          result(node["holders"], [](Node list) { return list.list(most_holders, decode_holder); });
    }
    if (node["owner"].is_null()) return state;
    state.owner =
        result(node["owner"], [](Node owner) { return std::optional{decode_owner(owner)}; });
    return state;
  }

  Totals totals(Node node, const CardState& card) {
    const auto by_engine = [&](Node list, auto read) {
      return list.list_like(card.engines, max_engines, "does not match the engines", read);
    };
    const auto by_engine_and_function = [&](Node rows) {
      return by_engine(rows, [&](Node row) {
        return row.list_like(card.functions, max_functions, "does not match the functions",
                             &Node::count);
      });
    };
    Totals totals{.timestamp_us = node["timestamp_us"].count(),
                  .busy_us = by_engine(node["busy_us"], &Node::count),
                  .function_busy_us = result(node["function_busy_us"], by_engine_and_function),
                  .entitled_us = result(node["entitled_us"], by_engine_and_function)};
    const auto stuck = node["stuck_us"];
    if (!stuck.is_null()) totals.stuck_us = by_engine_and_function(stuck);
    for (const auto& row : totals.stuck_us) {
      stuck.require(std::ranges::max(row) < totals.timestamp_us, "is more than all the time");
    }
    return totals;
  }

  template <typename Kind>
  StateList<Kind> sensors(const Kind& kind, Node card, const CardInfo& info) {
    const auto tile = [&](Node at) { return tile_of(at, at.whole<std::uint32_t>(), info); };
    const auto value = [&](Node node) { return decode_value(kind, node); };
    const auto sensor = [&](Node item) {
      return SensorState<Kind>{item["tile"].maybe(tile), decode_facts(kind, item),
                               result(item["value"], value)};
    };
    return result(card[kind.snapshot_key], [&](Node all) { return all.list(max_sensors, sensor); });
  }

  std::vector<Error> errors_;
  std::size_t copied_bytes_ = 0;
};

}  // namespace

Result<Snapshot> decode(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.size() > max_line_bytes) return fail(line_too_long());
  std::string text{line};
  BoundedDocument json;
  if (auto parsed = parse(text, json); !parsed) return fail(std::move(parsed.error()));
  const Node root{&json, "line"};
  if (!root.has("zes_snapshot")) return fail(Cause::invalid, "a line is not a zes-shim snapshot");
  try {
    const auto version = root["zes_snapshot"].whole();
    root["zes_snapshot"].require(version > 0, "is 0");
    if (version <= format_version) return Decoder{}.snapshot(root);
    return fail(Cause::unsupported,
                fmt::format("snapshot version {} is newer than version {}, which this build reads",
                            version, format_version),
                "update zes-shim");
  } catch (const Damage& damage) {
    return fail(Cause::invalid, fmt::format("a snapshot is damaged: {}", damage.what()));
  }
}

std::optional<Stamp> peek(std::string_view line) {
  auto start = line.substr(0, max_text_bytes);
  const auto last_key = start.find(R"(,"time_us":)");
  if (!line.starts_with(line_start) || last_key == std::string_view::npos) return std::nullopt;
  auto head = std::string{start.substr(0, start.find(',', last_key + 1))} + '}';
  BoundedDocument json;
  if (!parse(head, json)) return std::nullopt;
  try {
    const Node root{&json, "line"};
    if (root["zes_snapshot"].whole() != format_version) return std::nullopt;
    root["stream"].require(!root["stream"].is_null(), {});
    return Stamp{
        root["stream"].text(), std::chrono::microseconds{root["elapsed_us"].count()},
        std::chrono::milliseconds{root["interval_ms"].whole(max_interval_ms)},
        std::chrono::system_clock::time_point{std::chrono::microseconds{root["time_us"].count()}}};
  } catch (const Damage&) {
    return std::nullopt;
  }
}

Error line_too_long() {
  return {Cause::invalid, fmt::format("a line is longer than {} MiB", max_line_bytes >> 20)};
}

}  // namespace zes
