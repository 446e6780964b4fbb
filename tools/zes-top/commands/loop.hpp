#pragma once

#include <functional>

#include "zes-top/os/beat.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/os/signals.hpp"
#include "zes-top/source/source.hpp"

namespace zes::top {

// Gets each sample, and tells whether it wants another.
using TakeSample = std::function<Result<bool>(Sample)>;

// Passes the time until the next sample.
using PassTime = std::function<Wake(Beat&)>;

inline PassTime just_sleep(OnClosedStdout on_closed = OnClosedStdout::stop) {
  return [=](Beat& beat) { return sleep_until(beat.due(), on_closed) ? Wake::due : Wake::stop; };
}

// For Sample::map_problem.
inline RepeatedWarning owner_map_warning() {
  return RepeatedWarning{"the last good names stay in use"};
}

// The loop of every subcommand. It ends with the source, on a request to stop, or when `take` has
// had enough.
inline Result<> run_loop(Source& source, Beat beat, const TakeSample& take,
                         const PassTime& wait = just_sleep()) {
  for (auto wake = wait(beat); wake != Wake::stop; wake = wait(beat)) {
    if (wake == Wake::due) beat.advance(Clock::now());
    auto sample = source.next();
    if (!sample) return fail(std::move(sample.error()));
    if (!*sample) break;
    const auto wants_more = take(std::move(**sample));
    if (!wants_more) return fail(wants_more.error());
    if (!*wants_more) break;
  }
  return {};
}

}  // namespace zes::top
