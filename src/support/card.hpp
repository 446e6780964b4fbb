#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "support/error.hpp"
#include "support/pci_address.hpp"
#include "support/text.hpp"

// What backends, snapshots and zes-top all say of a card and its functions.
namespace zes {

// 0 is unknown.
struct PciLink {
  std::uint32_t generation = 0;
  std::uint32_t width = 0;
};

// What never changes about a card.
struct CardInfo {
  PciAddress address;
  std::uint16_t vendor_id = 0;
  std::uint16_t device_id = 0;
  std::uint16_t revision = 0;
  std::string driver;  // the kernel's name: "xe"
  std::string name;    // empty: look it up by the ids
  bool integrated = false;
  std::uint32_t tiles = 1;
  PciLink link;  // the fastest that it can run
};

// "card1" or "renderD128", as in /dev/dri and in a function's drm/ folder.
inline bool is_drm_node_name(std::string_view name) {
  const auto numbered = [&](std::string_view prefix) {
    return name.starts_with(prefix) && parse_number<unsigned>(name.substr(prefix.size()));
  };
  return numbered("card") || numbered("renderD");
}

// Who holds a function, or whose a process is. The texts are from outside and may hold any bytes.
struct Owner {
  std::string kind;  // as in zes_shim_owner_t, or "map" from zes-top --owners
  std::string name;
  std::string title;  // for people. The owner may have chosen it, so it is no part of the identity

  auto operator<=>(const Owner& other) const {
    return std::tie(kind, name) <=> std::tie(other.kind, other.name);
  }
  bool operator==(const Owner& other) const { return kind == other.kind && name == other.name; }

  // "web", or "family_photos (7b1e40d2)"
  std::string label() const { return title.empty() ? name : title + " (" + name + ')'; }
};

// A process that has a VF open, as zes_shim_holder_t. Nothing in it is the process's own choice.
struct Holder {
  std::uint32_t pid = 0;
  std::uint64_t start_ticks = 0;
  std::string cgroup;
};

inline constexpr std::size_t most_holders = 256;  // of one VF

// How a function takes turns on the engines.
struct Schedule {
  Result<std::uint32_t> quantum_ms;  // 0 is unlimited
  Result<std::string> priority;      // "low", "normal" or "high"
  // How long its work may go on after the end of a turn; 0 is unlimited.
  std::optional<std::uint32_t> preempt_timeout_us;
  std::optional<bool> keeps_idle_turn;  // strict scheduling: the engine then idles for that long
};

enum class PowerState : std::uint8_t {
  observed,    // nothing is held back for the sake of sleep
  asleep,      // suspended, and so idle
  unobserved,  // awake, but left alone so that it can suspend
};

}  // namespace zes
