#pragma once

#include "zes-top/output/headline.hpp"
#include "zes-top/screen/widgets.hpp"

// What a card's numbers amount to, in words.
namespace zes::top::screen {

Text mark_symbol(MarkKind kind);
Text mark_word(MarkKind kind);

// A contended card, or else the busiest. `usual` wins a near tie.
const DeviceSample& most_notable_card(std::span<const DeviceSample> cards,
                                      const DeviceSample& usual);

// A symbol and a word, such as "○ idle" or "✕ lost".
Text condition_text(const DeviceSample& device);

Line verdict(const DeviceSample& device, const std::optional<Focus>& focus);

// One function in a line: who it is and how it fares.
Line function_summary(const DeviceSample& device, const FunctionSample& function);

}  // namespace zes::top::screen
