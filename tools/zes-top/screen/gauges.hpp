#pragma once

#include "zes-top/screen/model.hpp"
#include "zes-top/screen/widgets.hpp"

// The selected card's quantities, for bars and graphs.
namespace zes::top::screen {

// One quantity, now and in the past.
struct Gauge {
  std::string title;
  Text value;
  std::optional<double> share;
  std::vector<float> past;  // from 0 to 1
  std::optional<Ink> ink;
  std::string top = "100%";  // what 1 stands for
};

using Band = std::vector<Gauge>;

const History& history_of(const Model& model);

Band card_class_gauges(const Model& model);
Band engine_gauges(const Model& model);
Band function_gauges(const Model& model);  // of the selected one
Band sensor_gauges(const Model& model, const History& history);

}  // namespace zes::top::screen
