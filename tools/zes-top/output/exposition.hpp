#pragma once

#include <compare>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Prometheus' text format. A client library builds an object for each series, which took three
// quarters of a scrape; here a series is written at once, from labels that were escaped before.
namespace zes::top {

struct Metric {
  std::string_view name;  // a counter's ends in _total
  std::string_view help;  // needs no escapes

  auto operator<=>(const Metric&) const = default;
};

class Labels {
 public:
  Labels() = default;
  Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels);

  // Each is `,name="value"`.
  const std::string& text() const { return text_; }

  friend Labels operator+(Labels first, const Labels& second) {
    first.text_ += second.text_;
    return first;
  }
  auto operator<=>(const Labels&) const = default;

 private:
  std::string text_;
};

// A page, with its metrics in the order of their first series.
class Families {
 public:
  void add(const Metric& metric, const Labels& labels, const Labels& more, double value);
  void add(const Metric& metric, const Labels& labels, auto value) {
    add(metric, labels, {}, static_cast<double>(value));
  }

  std::string text() const;

 private:
  std::vector<std::pair<std::string_view, std::string>> families_;  // by name, with their lines
};

}  // namespace zes::top
