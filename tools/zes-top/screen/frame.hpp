#pragma once

#include "zes-top/screen/canvas.hpp"
#include "zes-top/screen/model.hpp"
#include "zes-top/screen/widgets.hpp"

namespace zes::top::screen {

// Lays the whole screen out on a blank canvas of any size.
void draw_frame(Canvas& canvas, const Model& model);

// The rest are its panels. Each needs a model that has a selected card.

// The card's title, its sensors, and the reason and remedy if its load is unknown. Takes those rows
// off `area`.
void draw_card_heading(Area& area, const Model& model);

// How many bars it has: one for each class or engine.
int bar_count(const Model& model);

// In several columns, if there are more bars than rows.
void draw_bars(Area area, const Model& model);

// Bands of graphs, as many as fit: the fullest engine by owner, the card's load, the selected
// function's, and the sensors. Those that would be empty are left out.
inline constexpr int min_band_rows = 5;
void draw_graphs(Area area, const Model& model);

// How many functions can fold into a line.
int idle_count(const Model& model);

// The three tables.
void draw_cards(Area area, const Model& model);
void draw_functions(Area area, const Model& model);  // folds the idle ones if rows are short
void draw_processes(Area area, const Model& model);

}  // namespace zes::top::screen
