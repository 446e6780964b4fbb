#pragma once

#include "zes-top/recording/playback.hpp"

namespace zes::top::recording {

// Shows a recording in a regular file on the full screen, until the user quits.
Result<> play(Playback& playback, std::chrono::seconds from, double speed);

}  // namespace zes::top::recording
