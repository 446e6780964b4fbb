#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "zes/mock.h"

namespace zes::test {

inline constexpr const char* address = "0000:03:00.0";

// A card at `address` on the manual clock, with rcs0, ccs0 and 2 VFs. Tables may follow.
inline constexpr std::string_view small_card = R"(clock = "manual"
[[device]]
engines = ["rcs0", "ccs0"]
vfs = 2
)";

// An open mock backend with the functions of zes/mock.h. It throws if it cannot be opened.
class MockRig {
 public:
  static MockRig named(const std::string& preset_or_file);
  static MockRig from(std::string_view scenario);
  static MockRig small(std::string_view more = {});

  Card& card() const { return *cards.at(0); }
  void advance(std::chrono::microseconds time) const;

  // These check the binding first, as the driver does.
  RawCounters read(std::size_t index = 0) const;
  std::vector<double> busy_ms() const;
  std::vector<double> busy_ms_from(std::uint64_t origin) const;

  std::unique_ptr<Backend> backend;
  std::vector<std::shared_ptr<Card>> cards;
  zes_mock_get_last_error_fn last_error;
  zes_mock_use_manual_clock_fn use_manual_clock;
  zes_mock_advance_clock_fn advance_clock;
  zes_mock_set_load_fn set_load;
  zes_mock_set_vf_count_fn set_vf_count;
  zes_mock_inject_fault_fn inject;
  zes_mock_clear_fault_fn clear;
};

template <typename T>
std::optional<Cause> cause_of(const Result<T>& result) {
  return result ? std::nullopt : std::optional{result.error().cause};
}

std::string repeat(std::string_view text, std::size_t times);

}  // namespace zes::test
