#pragma once

#include "zes-top/cli/options.hpp"
#include "zes-top/source/recording_source.hpp"

// What the commands that read recordings share.
namespace zes::top {

// Gives up file capabilities, since folders are read with plain calls, and then reads --since and
// --until. It says on stderr which day a time without a date was taken to be on.
Result<Window> prepare_reading(const RecordingChoice& choice);

// For a choice of one file.
Result<std::unique_ptr<RecordingSource>> open_for_playing(const RecordingChoice& choice);

}  // namespace zes::top
