#pragma once

#include <exception>
#include <memory>
#include <string_view>
#include <type_traits>

#include "backend/mock/machine.hpp"
#include "support/fork.hpp"
#include "zes/mock.h"

// What the C functions of zes/mock.h and zes/mock_workload.h are made of.
namespace zes::mock {

// Keeps `text` for zesMockGetLastError.
zes_mock_result_t report(zes_mock_result_t result, std::string_view text) noexcept;

// Null once the backend is closed.
std::shared_ptr<const Machine> steered_machine();

// `action` takes the machine and gives a Result<>.
template <typename Action>
zes_mock_result_t on_machine(Action action) noexcept {
  if (forked_in_call()) return report(ZES_MOCK_FAILED, forked_in_call_reason);
  const CallUnderWay call;
  try {
    const auto machine = steered_machine();
    if (!machine) return report(ZES_MOCK_FAILED, "the mock backend is closed");
    const Result<> result = action(*machine);
    return result ? report(ZES_MOCK_OK, "") : report(ZES_MOCK_INVALID, describe(result.error()));
  } catch (const std::exception& error) {
    return report(ZES_MOCK_FAILED, error.what());
  }
}

// `action` takes the card and gives a Result<>.
template <typename Action>
zes_mock_result_t on_device(const char* device, Action action) noexcept {
  return on_machine([&](const Machine& machine) -> Result<> {
    if (!device) return fail(Cause::invalid, "the device is null");
    return machine.find_card(device).and_then([&](MockCard* card) { return action(*card); });
  });
}

// Compiles only if `function` has the type that the header gives it.
template <typename Pointer>
void* as(std::type_identity_t<Pointer> function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace zes::mock
