#pragma once

#include "zes-top/source/recording_source.hpp"

namespace zes::top {

// Plays a regular file on the full screen, until the user quits.
Result<> play(RecordingSource& source, std::chrono::seconds from, double speed);

}  // namespace zes::top
