#pragma once

#include <chrono>

#include "zes-top/os/beat.hpp"
#include "zes-top/screen/terminal.hpp"

namespace zes::top::screen {

// The full-screen view of live samples.
class LiveScreen {
 public:
  LiveScreen(Terminal& terminal, std::chrono::milliseconds interval)
      : terminal_{terminal}, model_{.interval = interval} {}

  Beat first_beat() const;

  // Draws and hears keys until the next sample is wanted. They can change the beat.
  Wake wait(Beat& current);

  void show(Sample sample);

  // Null if there is none.
  const DeviceSample* selected_card() const { return model_.device(); }

 private:
  Terminal& terminal_;
  Model model_;
  bool was_paused_ = false;
};

}  // namespace zes::top::screen
