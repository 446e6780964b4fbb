#pragma once

#include "zes-top/screen/widgets.hpp"

// What a card's numbers amount to, in words.
namespace zes::top::screen {

bool has_marks(const DeviceSample& device);
Text mark_symbol(MarkKind kind);
Text mark_word(MarkKind kind);

// A card with marks, or else the busiest. `usual` wins a tie.
const DeviceSample& most_notable_card(std::span<const DeviceSample> cards,
                                      const DeviceSample& usual);

// A symbol and a word, such as "○ idle" or "✕ lost".
Text condition_text(const DeviceSample& device);

// Who is held back and by whom, or that nobody is, or why that is unknown.
Line verdict(const DeviceSample& device);

// Why the card's load, or its split among the functions, is unknown.
std::optional<Error> load_problem(const DeviceSample& device);

// One function in a line: who it is and how it fares.
Line function_summary(const DeviceSample& device, const FunctionSample& function);

}  // namespace zes::top::screen
