#include "unit/mock/mock_rig.hpp"

#include <stdexcept>

#include "backend/mock/firmware.hpp"
#include "backend/mock/mock_backend.hpp"
#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().reason};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <typename Function>
void fetch(Backend& backend, const char* name, Function& function) {
  function = reinterpret_cast<Function>(backend.find_function(name));
  if (!function) throw std::runtime_error{name};
}

}  // namespace

MockRig MockRig::named(const std::string& preset_or_file) {
  MockRig rig{must(mock::open_backend({preset_or_file}))};
  rig.cards = must(rig.backend->scan()).cards;
  fetch(*rig.backend, "zesMockGetLastError", rig.last_error);
  fetch(*rig.backend, "zesMockUseManualClock", rig.use_manual_clock);
  fetch(*rig.backend, "zesMockAdvanceClock", rig.advance_clock);
  fetch(*rig.backend, "zesMockSetLoad", rig.set_load);
  fetch(*rig.backend, "zesMockSetVfCount", rig.set_vf_count);
  fetch(*rig.backend, "zesMockInjectFault", rig.inject);
  fetch(*rig.backend, "zesMockClearFault", rig.clear);
  return rig;
}

MockRig MockRig::from(std::string_view scenario) {
  const TempDir folder;
  return named(folder.write("scenario", scenario));
}

MockRig MockRig::small(std::string_view more) { return from(std::string{small_card}.append(more)); }

void MockRig::advance(std::chrono::microseconds time) const {
  if (advance_clock(time.count()) != ZES_MOCK_OK) throw std::runtime_error{last_error()};
}

RawCounters MockRig::read(std::size_t index) const {
  RawCounters counters;
  must(cards.at(index)->check_binding());
  must(cards.at(index)->read(counters));
  return counters;
}

std::vector<double> MockRig::busy_ms() const { return busy_ms_from(mock::Firmware::first_ticks); }

std::vector<double> MockRig::busy_ms_from(std::uint64_t origin) const {
  const auto counters = read();
  std::vector<double> times;
  for (const auto ticks : counters.ticks) {
    const auto rate = counters.ticks_per_second.at(times.size() / counters.functions);
    const auto gained = static_cast<std::int64_t>(ticks - origin);
    times.push_back(static_cast<double>(gained) * 1000 / rate);
  }
  return times;
}

std::string repeat(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace zes::test
