#pragma once

#include "zes-top/screen/canvas.hpp"
#include "zes-top/screen/model.hpp"

namespace zes::top::screen {

// Lays the whole screen out on a blank canvas of any size.
void draw_frame(Canvas& canvas, const Model& model);

}  // namespace zes::top::screen
