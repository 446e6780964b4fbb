#pragma once

#include <chrono>
#include <functional>

#include "zes-top/model/sample.hpp"

// The full-screen view.
namespace zes::top::screen {

// Ends the current interval, gives its sample and begins the next.
using Feed = std::function<Sample()>;

// Whether stdin and stdout are a terminal that can show it.
bool is_available();

// Runs until the user quits or a signal asks to stop. The terminal is restored by the time that it
// returns or throws.
Result<> show(const Feed& feed, std::chrono::milliseconds interval);

}  // namespace zes::top::screen
