#pragma once

#include "zes-top/screen/canvas.hpp"
#include "zes-top/screen/model.hpp"

// The three tables. Each needs a model that has a selected card.
namespace zes::top::screen {

void draw_cards(Area area, const Model& model);
void draw_functions(Area area, const Model& model);
void draw_processes(Area area, const Model& model);

}  // namespace zes::top::screen
