#include "zes-top/output/formats.hpp"

#include <ctime>

#include <fmt/core.h>

namespace zes::top {

std::string utc_time(std::chrono::system_clock::time_point time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t whole = std::chrono::system_clock::to_time_t(seconds);
  std::tm utc{};
  ::gmtime_r(&whole, &utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900,
                     utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                     std::chrono::floor<std::chrono::milliseconds>(time - seconds).count());
}

std::string local_time(std::chrono::system_clock::time_point time, bool with_date) {
  const std::time_t whole = std::chrono::system_clock::to_time_t(time);
  std::tm local{};
  ::localtime_r(&whole, &local);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), with_date ? "%F %T" : "%T", &local);
  return text.data();
}

std::string function_title(const FunctionIdentity& function) {
  return function.number == 0 ? "PF" : fmt::format("VF {}", function.number);
}

std::string origin_label(const Sample& sample) {
  if (sample.simulated) return fmt::format("SIMULATED ({} data)", sample.backend);
  return sample.snapshot && sample.snapshot->second_hand ? "via " + sample.backend : "";
}

std::string_view row_word(RowKind kind) {
  constexpr std::array words{"owner", "pf", "unowned", "total"};
  return words.at(static_cast<std::size_t>(kind));
}

std::string figure(std::optional<double> value, double scale, int digits, const char* unknown) {
  return value ? fmt::format("{:.{}f}", *value * scale, digits) : unknown;
}

}  // namespace zes::top
