#include "backend/mock/control.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes::mock {
namespace {

static_assert(ZES_MOCK_FAULT_WEDGED == static_cast<int>(Fault::wedged));

// The machine that the C functions act on.
struct ControlTarget {
  std::mutex mutex;
  std::weak_ptr<const Machine> machine;
};

// Neither this nor the error text is ever destroyed, so calls from an atexit handler are safe.
ControlTarget& control_target() {
  static auto* const state = new ControlTarget;
  return *state;
}

thread_local std::array<char, 1024> last_error;

// `make_change` takes the device's spec and gives a Result<Change>.
template <typename MakeChange>
zes_mock_result_t change_card(const char* device, MakeChange make_change) {
  return on_device(device, [&](MockCard& card) {
    return make_change(card.spec()).and_then([&](const Change& made) {
      return card.request(made);
    });
  });
}

Result<Fault> known_fault(zes_mock_fault_t fault) {
  const auto number = static_cast<std::uint32_t>(fault);
  if (number < fault_names.size()) return static_cast<Fault>(number);
  return fail(Cause::invalid, fmt::format("there is no fault {}", number));
}

const char* get_last_error() { return last_error.data(); }

zes_mock_result_t use_manual_clock() {
  return on_machine([](const Machine& machine) {
    machine.clock->stop();
    return Result<>{};
  });
}

zes_mock_result_t advance_clock(std::uint64_t microseconds) {
  return on_machine([&](const Machine& machine) { return pass_time(machine, microseconds); });
}

zes_mock_result_t set_load(const char* device, std::uint32_t function, const char* engine,
                           double percent) {
  return change_card(device, [&](const DeviceSpec& spec) -> Result<Change> {
    if (!engine) return fail(Cause::invalid, "the engine is null");
    const auto index = spec.find_engine(engine);
    if (!index) return fail(index.error());
    if (auto known = check_function(function); !known) return fail(known.error());
    if (percent >= 0 && percent <= 100) return SetLoad{*index, function, {.percent = percent}};
    return fail(Cause::invalid, fmt::format("the percent must be from 0 to 100, not {}", percent));
  });
}

zes_mock_result_t set_vf_count(const char* device, std::uint32_t vfs) {
  return change_card(device, [&](const DeviceSpec& spec) {
    return spec.check_vf_count(vfs).map([&] { return Change{SetVfCount{vfs}}; });
  });
}

zes_mock_result_t inject_fault(const char* device, zes_mock_fault_t fault, double ms) {
  return change_card(device, [&](const DeviceSpec&) -> Result<Change> {
    const auto known = known_fault(fault);
    if (!known) return fail(known.error());
    const auto size = fault_size(*known, ms);
    if (!size) return fail(size.error());
    return InjectFault{*known, *size};
  });
}

zes_mock_result_t clear_fault(const char* device, zes_mock_fault_t fault) {
  return change_card(device, [&](const DeviceSpec&) -> Result<Change> {
    const auto known = known_fault(fault);
    if (!known) return fail(known.error());
    if (is_lasting(*known)) return ClearFault{*known};
    return fail(Cause::invalid, fmt::format("fault '{}' happens once, so it cannot be cleared",
                                            fault_name(*known)));
  });
}

void* function_named(std::string_view name) {
  if (name == "zesMockGetLastError") return address_as<zes_mock_get_last_error_fn>(get_last_error);
  if (name == "zesMockUseManualClock")
    return address_as<zes_mock_use_manual_clock_fn>(use_manual_clock);
  if (name == "zesMockAdvanceClock") return address_as<zes_mock_advance_clock_fn>(advance_clock);
  if (name == "zesMockSetLoad") return address_as<zes_mock_set_load_fn>(set_load);
  if (name == "zesMockSetVfCount") return address_as<zes_mock_set_vf_count_fn>(set_vf_count);
  if (name == "zesMockInjectFault") return address_as<zes_mock_inject_fault_fn>(inject_fault);
  if (name == "zesMockClearFault") return address_as<zes_mock_clear_fault_fn>(clear_fault);
  if (auto* const function = job_function_named(name)) return function;
  return message_function_named(name);
}

}  // namespace

zes_mock_result_t set_last_error(zes_mock_result_t result, std::string_view text) noexcept {
  *std::ranges::copy(utf8_prefix(text, last_error.size() - 1), last_error.begin()).out = '\0';
  return result;
}

std::shared_ptr<const Machine> controlled_machine() {
  const std::scoped_lock lock{control_target().mutex};
  return control_target().machine.lock();
}

void* find_control_function(std::string_view name, const std::shared_ptr<const Machine>& machine) {
  void* const function = function_named(name);
  if (function) {
    const std::scoped_lock lock{control_target().mutex};
    control_target().machine = machine;
  }
  return function;
}

}  // namespace zes::mock
