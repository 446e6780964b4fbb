#pragma once

#include <map>
#include <string>

#include <nlohmann/json.hpp>

#include "cli/top_fixture.hpp"
#include "snapshot/codec.hpp"

namespace zes::test {

// A stream with a line a minute, in which VF 1 has a quota of 2 GiB and a steady load.
struct Night {
  std::string stream = "a";
  std::string host;
  std::string owner = "web";
  std::uint64_t percent = 50;
  std::int64_t start_s = 1'772'334'000;  // 2026-03-01 03:00 UTC

  Snapshot at(std::int64_t minute) const {
    const std::chrono::minutes elapsed{minute};
    const auto elapsed_us = static_cast<std::uint64_t>(minute) * 60'000'000;
    const auto busy_us = elapsed_us / 100 * percent;
    CardState card{
        .info = {.address = {0, 3, 0, 0}, .driver = "xe", .name = "Arc"},
        .engines = std::vector<EngineId>(1),
        .functions =
            std::vector<FunctionState>{
                {}, {.owner = Owner{"vm", owner}, .vram_quota_bytes = 2ULL << 30U}},
        .totals =
            Totals{elapsed_us + 1, {busy_us}, FunctionTimes{{0, busy_us}}, FunctionTimes{{0, 0}}}};
    return {.stream = stream,
            .time = std::chrono::sys_seconds{std::chrono::seconds{start_s}} + elapsed,
            .elapsed = elapsed,
            .interval = std::chrono::minutes{1},
            .cards = {card},
            .host = host};
  }

  std::string lines(std::int64_t first, std::int64_t last) const {
    std::string text;
    for (auto minute = first; minute <= last; ++minute) text += encode(at(minute));
    return text;
  }
};

class NightFixture : public TopFixture {
 protected:
  NightFixture() { environment["TZ"] = "UTC"; }

  // It runs in `dir`, and `top` is zes-top.
  Outcome here(const std::string& script) const {
    return shell("cd '" + dir.path().string() + R"('; top() { "$0" "$@"; }; )" + script);
  }

  // Engine-seconds by "period host owner".
  using Bills = std::map<std::string, double>;

  Bills bills(const std::string& arguments) const {
    const auto outcome = here("top report --json " + arguments + " | jq -s .");
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
    Bills sums;
    for (const auto& report : nlohmann::json::parse(outcome.out)) {
      for (const auto& card : report["devices"]) {
        for (const auto& row : card["rows"]) {
          if (row["row"] != "owner") continue;
          auto key = report.contains("period") ? report["period"].get<std::string>() + ' ' : "";
          if (!row["host"].is_null()) key += row["host"].get<std::string>() + ' ';
          sums[key + row["owner"]["name"].get<std::string>()] +=
              row["classes"][0]["engine_s"].get<double>();
        }
      }
    }
    return sums;
  }

  static Bills web(double seconds) { return {{"web", seconds}}; }

  Night night;
};

}  // namespace zes::test
