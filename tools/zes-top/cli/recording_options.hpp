#pragma once

#include "zes-top/cli/shared_options.hpp"

namespace zes::top {

// record, replay, report, import and advise. `app` must have the monitor's options already.
void add_recording_commands(CLI::App& app, GivenOptions& given);

// --history, --keep and --keep-size.
void add_history_options(CLI::App& serve, GivenOptions& given);

}  // namespace zes::top
