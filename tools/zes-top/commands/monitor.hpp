#pragma once

#include <chrono>

#include "zes-top/cli/options.hpp"
#include "zes-top/model/sample.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top {

// With raised privileges the library ignores its settings, and would show the real GPUs in place
// of what was asked for.
Result<> check_settings_apply();

// When the next sample is due, if the one that was `due` was `taken`. A little lateness is made up
// for, so that nothing drifts. After a stall the beat starts afresh, so that no sample is cut
// short.
std::chrono::steady_clock::time_point next_deadline(std::chrono::steady_clock::time_point due,
                                                    std::chrono::steady_clock::time_point taken,
                                                    std::chrono::nanoseconds interval);

// Reports a broken --owners file once for each new problem, of which `told` is the latest.
void warn_of_map(const std::optional<Error>& problem, std::string& told);

// Applies --backend and --exact, and loads the driver.
Result<Sysman> open_driver(const std::optional<std::string>& backend, bool exact);

// Writes samples to stdout until the count is reached or a stop is asked for. Gives the exit code.
int run(const MonitorCommand& command);

}  // namespace zes::top
