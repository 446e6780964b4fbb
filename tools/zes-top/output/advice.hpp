#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "zes-top/model/advice.hpp"

// What `zes-top advise` writes.
namespace zes::top {

struct AdviceReport {
  std::vector<CardAdvice> cards;
  std::chrono::milliseconds max_wait{};
  bool simulated = false;
};

std::string advice_text(const AdviceReport& report, std::size_t width);
std::string advice_json(const AdviceReport& report);

}  // namespace zes::top
