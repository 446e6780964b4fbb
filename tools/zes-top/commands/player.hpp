#pragma once

#include "zes-top/source/playback.hpp"

namespace zes::top {

// Shows a recording in a regular file on the full screen, until the user quits.
Result<> play(Playback& playback, std::chrono::seconds from, double speed);

}  // namespace zes::top
