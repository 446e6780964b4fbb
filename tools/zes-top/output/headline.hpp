#pragma once

#include <optional>
#include <string>

#include "zes-top/model/sample.hpp"

// What a card's numbers amount to, in a sentence.
namespace zes::top {

// What the sentence is about: the function that waits longest, or else the largest user of the
// busiest engine.
struct Focus {
  std::size_t engine = 0;
  std::size_t function = 0;
  std::optional<Wait> wait;  // if it is marked as waiting
};

// None if no load is known. `held` stays while it is nearly right, so that the words hold still.
std::optional<Focus> find_focus(const DeviceSample& device, const std::optional<Focus>& held = {});

struct Headline {
  std::string lead;
  std::string rest;
};

// Who is held back and by whom, or that nobody is, or why that is unknown.
Headline headline_of(const DeviceSample& device, const std::optional<Focus>& focus);

// Why the card's load, or its split among the functions, is unknown.
std::optional<Error> load_problem(const DeviceSample& device);

Cause cause_of_no_load(const DeviceSample& device);

std::optional<Error> first_error(const std::vector<Share>& shares);

}  // namespace zes::top
