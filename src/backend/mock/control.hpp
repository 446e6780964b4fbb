#pragma once

#include <exception>
#include <memory>
#include <string_view>
#include <type_traits>

#include "backend/mock/machine.hpp"
#include "support/fork.hpp"
#include "zes/mock.h"

// The C functions of zes/mock.h and zes/mock_workload.h: how they are found, and what they share.
namespace zes::mock {

// The function of zes/mock.h with this name, or null. Those functions take no handle, so from now
// on all of them act on `machine`.
void* find_control_function(std::string_view name, const std::shared_ptr<const Machine>& machine);

// Keeps `text` for zesMockGetLastError, and returns `result`.
zes_mock_result_t set_last_error(zes_mock_result_t result, std::string_view text) noexcept;

// Null once the backend is closed.
std::shared_ptr<const Machine> controlled_machine();

// `action` takes the machine and gives a Result<>. No exception leaves, but with `noexcept`
// clang-tidy would walk every path through the mock for each call, which takes many minutes.
template <typename Action>
zes_mock_result_t on_machine(Action action) {
  if (forked_in_call()) return set_last_error(ZES_MOCK_FAILED, forked_in_call_reason);
  const CallUnderWay call;
  try {
    const auto machine = controlled_machine();
    if (!machine) return set_last_error(ZES_MOCK_FAILED, "the mock backend is closed");
    const Result<> result = action(*machine);
    return result ? set_last_error(ZES_MOCK_OK, "")
                  : set_last_error(ZES_MOCK_INVALID, describe(result.error()));
  } catch (const std::exception& error) {
    return set_last_error(ZES_MOCK_FAILED, error.what());
  }
}

// `action` takes the card and gives a Result<>.
template <typename Action>
zes_mock_result_t on_device(const char* device, Action action) {
  return on_machine([&](const Machine& machine) -> Result<> {
    if (!device) return fail(Cause::invalid, "the device is null");
    return machine.find_card(device).and_then([&](MockCard* card) { return action(*card); });
  });
}

// Compiles only if `function` has the type that the header gives it.
template <typename Pointer>
void* address_as(std::type_identity_t<Pointer> function) {
  return reinterpret_cast<void*>(function);
}

// The function of zes/mock_workload.h for time slices, streams or jobs with this name, or null.
void* job_function_named(std::string_view name);

// The function of zes/mock_workload.h for device messages that has this name, or null.
void* message_function_named(std::string_view name);

}  // namespace zes::mock
