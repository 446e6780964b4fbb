#include "zes-top/billing/periods.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <set>

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes::top {
namespace {

using std::chrono::seconds;
using std::chrono::system_clock;

constexpr std::string_view digits = "0123456789";

// Removes from `text` its start that is made of `letters`, and returns that.
std::string_view take_run(std::string_view& text, std::string_view letters) {
  const auto run = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(run.size());
  return run;
}

std::string in_lower_case(std::string_view text) {
  std::string lower{trim(text)};
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::tm local_fields(WallTime time) {
  const auto whole = system_clock::to_time_t(time);
  std::tm fields{};
  ::localtime_r(&whole, &fields);
  return fields;
}

// When the clocks show `fields`: never or twice at a change of summer time.
std::set<std::time_t> moments_of(std::tm fields) {
  const auto as_utc = ::timegm(&fields);
  const auto offset_at = [](std::time_t at) {
    return local_fields(system_clock::from_time_t(at)).tm_gmtoff;
  };
  std::set<std::time_t> moments;
  for (const auto near : {as_utc - 86'400, as_utc + 86'400}) {
    if (offset_at(as_utc - offset_at(near)) == offset_at(near))
      moments.insert(as_utc - offset_at(near));
  }
  return moments;
}

// Some zones skip midnight.
WallTime start_of_day(int year, int month, int day) {
  std::tm fields{.tm_mday = day, .tm_mon = month, .tm_year = year};
  while (moments_of(fields).empty()) fields.tm_min += 15;
  return system_clock::from_time_t(*moments_of(fields).begin());
}

// Takes a date off `rest`.
bool take_date(std::string_view& rest, std::tm& fields, WallTime now) {
  for (const auto& [word, days] :
       {std::pair<std::string_view, int>{"yesterday", 1}, {"today", 0}}) {
    if (!rest.starts_with(word)) continue;
    rest.remove_prefix(word.size());
    const auto today = local_fields(now);
    fields = {.tm_mday = today.tm_mday - days, .tm_mon = today.tm_mon, .tm_year = today.tm_year};
    return true;
  }
  const auto part = [&] {
    return take_run(rest, "-/.").size() == 1 ? parse_number<std::uint8_t>(take_run(rest, digits))
                                             : std::nullopt;
  };
  const auto year = parse_number<int>(take_run(rest, digits)).value_or(0);
  const auto month = part().value_or(0);
  const auto day = rest.empty() ? 1 : part().value_or(0);
  fields = {.tm_mday = day, .tm_mon = month - 1, .tm_year = year - 1900};
  return year >= 1970 && year <= 2200 && (std::chrono::year{year} / month / day).ok();
}

struct TimeOfDay {
  std::tm fields{};
  std::chrono::microseconds fraction{};
  std::optional<long> zone_s;  // east of UTC
};

std::optional<TimeOfDay> parse_time_of_day(std::string_view text) {
  const std::string whole{text};
  TimeOfDay time;
  const char* end = ::strptime(whole.c_str(), "%H:%M:%S", &time.fields);
  if (end == nullptr) end = ::strptime(whole.c_str(), "%H:%M", &time.fields);
  if (end == nullptr) return std::nullopt;
  std::string_view rest = end;
  if (take_run(rest, ".,").size() == 1) {
    std::string places{take_run(rest, digits)};
    places.resize(6, '0');
    time.fraction = std::chrono::microseconds{parse_number<int>(places).value_or(0)};
  }
  rest = trim(rest);
  if (rest.empty()) return time;
  std::tm zone{};
  const bool is_utc = rest == "z" || rest == "utc" || rest == "gmt";
  const std::string offset{is_utc ? "+00" : rest};
  end = ::strptime(offset.c_str(), "%z", &zone);
  time.zone_s = zone.tm_gmtoff;
  return end != nullptr && *end == '\0' ? std::optional{time} : std::nullopt;
}

Result<WallTime> moment_on(std::tm day, const TimeOfDay& time, std::string_view text) {
  day.tm_hour = time.fields.tm_hour;
  day.tm_min = time.fields.tm_min;
  day.tm_sec = time.fields.tm_sec;
  if (time.zone_s) return system_clock::from_time_t(::timegm(&day) - *time.zone_s) + time.fraction;
  const auto moments = moments_of(day);
  if (moments.size() == 1) return system_clock::from_time_t(*moments.begin()) + time.fraction;
  return fail(
      Cause::invalid,
      fmt::format(
          fmt::runtime(moments.empty() ? "'{}' does not exist, since the clocks went forward then"
                                       : "'{}' is ambiguous, since the clocks went back then"),
          printable(text)),
      "add a zone, as in +01:00 or UTC");
}

Result<WallTime> latest_by(WallTime anchor, const TimeOfDay& time, std::string_view text) {
  auto day = local_fields(anchor);
  for (++day.tm_mday;; --day.tm_mday) {
    auto roughly = time;
    roughly.zone_s = time.zone_s.value_or(day.tm_gmtoff);
    auto moment = moment_on(day, time, text);
    if (moment.value_or(*moment_on(day, roughly, text)) <= anchor) return moment;
  }
}

}  // namespace

Window period_of(WallTime time, Split split) {
  if (split == Split::none) return {};
  const auto at = local_fields(time);
  if (split == Split::month) {
    return {start_of_day(at.tm_year, at.tm_mon, 1), start_of_day(at.tm_year, at.tm_mon + 1, 1)};
  }
  return {start_of_day(at.tm_year, at.tm_mon, at.tm_mday),
          start_of_day(at.tm_year, at.tm_mon, at.tm_mday + 1)};
}

bool lacks_date(std::string_view text) {
  return parse_time_of_day(in_lower_case(text)).has_value();
}

Result<WallTime> parse_time(std::string_view text, WallTime now, WallTime anchor) {
  const auto lower = in_lower_case(text);
  if (lower == "now") return now;
  for (const auto ago : {between(lower, "-"), between(lower, "", "ago")}) {
    if (const auto duration = parse_duration(ago)) return now - *duration;
  }
  if (const auto time = parse_time_of_day(lower)) return latest_by(anchor, *time, text);

  std::string_view rest = lower;
  std::tm day{};
  if (take_date(rest, day, now)) {
    if (rest.empty()) return start_of_day(day.tm_year, day.tm_mon, day.tm_mday);
    const bool is_apart = !take_run(rest, "t _").empty();
    if (const auto time = parse_time_of_day(rest); time && is_apart)
      return moment_on(day, *time, text);
  }
  return fail(
      Cause::invalid, fmt::format("'{}' is no time, or an ambiguous one", printable(text)),
      "write it as 03:10, 2026-03-01 03:10, 2026-03, yesterday, -2h or 2026-03-01T03:10:00Z");
}

std::optional<seconds> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 6> units{{{"seconds", 1},
                                                                            {"minutes", 60},
                                                                            {"hours", 3600},
                                                                            {"days", 86'400},
                                                                            {"weeks", 604'800},
                                                                            {"years", 31'557'600}}};
  const auto lower = in_lower_case(text);
  seconds sum{};
  for (std::string_view rest = lower; !rest.empty(); rest = trim(rest)) {
    const auto count = parse_number<std::uint32_t>(take_run(rest, digits));
    rest = trim(rest);
    const auto word = take_run(rest, "abcdefghijklmnopqrstuvwxyz");
    const auto* unit =
        std::ranges::find_if(units, [&](const auto& one) { return one.first.starts_with(word); });
    if (!count || word.empty() || unit == units.end()) return std::nullopt;
    sum += seconds{*count * unit->second};
    if (sum > std::chrono::years{100}) return std::nullopt;
  }
  return lower.empty() ? std::nullopt : std::optional{sum};
}

}  // namespace zes::top
