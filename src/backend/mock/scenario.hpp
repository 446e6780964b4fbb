#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/backend.hpp"
#include "backend/mock/fault.hpp"
#include "backend/mock/load.hpp"

// What a scenario says, and the rules that it shares with zes/mock.h.
namespace zes::mock {

inline constexpr std::uint32_t max_vfs = 63;
inline constexpr std::uint32_t max_functions = max_vfs + 1;

struct SetLoad {
  std::size_t engine = 0;  // an index into DeviceSpec::engines
  std::uint32_t function = 0;
  Load load;
};

struct SetVfCount {
  std::uint32_t vfs = 0;
};

struct InjectFault {
  Fault fault;
  Duration size;
};

struct ClearFault {
  Fault fault;
};

// Whatever happens to a card, whether its scenario or zes/mock.h asks for it.
using Change = std::variant<SetLoad, SetVfCount, InjectFault, ClearFault>;

struct Event {
  Duration at;
  Change change;
};

struct FunctionSpec {
  std::optional<Owner> owner;
  std::optional<std::uint64_t> vram_quota_bytes;
  std::optional<std::uint64_t> vram_used_bytes;
};

struct DeviceSpec {
  CardInfo info;
  std::vector<EngineId> engines;  // sorted
  std::uint32_t vfs = 0;          // at the start
  std::uint32_t vf_room = 0;      // how many VFs fit before the next device's address
  std::map<std::uint32_t, FunctionSpec> functions;
  std::vector<Event> events;  // sorted by time

  Result<std::size_t> find_engine(std::string_view name) const;
  Result<> check_vf_count(std::uint32_t count) const;
};

struct Scenario {
  bool manual_clock = false;
  std::vector<DeviceSpec> devices;
};

// As a scenario writes it: "ccs0", or "1:ccs0".
std::string engine_label(const EngineId& engine);

// Takes what `engine_label` gives, and "0:ccs0".
Result<EngineId> parse_engine(std::string_view text);
Result<PciAddress> parse_address(std::string_view text);

// VFs take the routing ids that follow their PF's, as on Intel's cards.
PciAddress function_address(PciAddress pf, std::uint32_t function);
std::uint32_t vf_room(PciAddress pf, std::span<const DeviceSpec> devices);

// The top of each function's load on each engine. Counting disabled VFs and the tops of waves means
// that no VF count and no phase can overload an engine.
class Bookings {
 public:
  explicit Bookings(std::size_t engines) : percents_(engines * max_functions) {}

  void book(const SetLoad& change);

  struct Overload {
    std::size_t event;
    std::string cause;
  };

  // Books `events` until one leaves an engine above 100%. Events of one instant count together.
  std::optional<Overload> book_all(std::span<const Event> events,
                                   std::span<const EngineId> engines);

 private:
  std::vector<double> percents_;
};

}  // namespace zes::mock
