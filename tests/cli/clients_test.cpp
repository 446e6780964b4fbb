// The time of owners that have no VF: from processes in snapshots to metrics and reports.

#include <nlohmann/json.hpp>

#include "cli/metrics_page.hpp"
#include "cli/top_fixture.hpp"
#include "snapshot/codec.hpp"
#include "zes-top/model/sampler.hpp"

namespace zes::test {
namespace {

// A card with two video engines, a snapshot a second.
class ClientTimes : public TopFixture {
 protected:
  static constexpr auto video = static_cast<std::size_t>(EngineClass::video);

  void start(std::uint32_t pid, const Owner& owner, std::uint64_t earlier_us = 0) {
    auto& process =
        running[pid] = {.pid = pid, .name = "ffmpeg", .since_us = now_us, .owner = owner};
    process.busy_us[video] = earlier_us;
    process.engines[video] = 2;
  }

  // Each of `engine_us` is a process's work on one engine. `unseen_us` is that of others.
  Series second(const std::map<std::uint32_t, std::uint64_t>& engine_us = {},
                std::uint64_t unseen_us = 0) {
    now_us += 1'000'000;
    card_us += unseen_us;
    for (const auto& [pid, work_us] : engine_us) {
      *running.at(pid).busy_us[video] += work_us / 2;
      card_us += work_us;
    }
    CardState card{.info = {.address = {.bus = 3}}, .functions = std::vector<FunctionState>(1)};
    card.engines = std::vector<EngineId>{{0, EngineClass::video, 0}, {0, EngineClass::video, 1}};
    card.totals =
        Totals{now_us, {card_us, 0}, FunctionTimes{{card_us}, {0}}, fail(Cause::unsupported, "")};
    if (!has_counters)
      card.totals = fail((card.engines = fail(Cause::permission, "denied")).error());
    for (auto [pid, process] : running) {
      process.timestamp_us = now_us;
      card.processes->push_back(process);
    }
    const std::chrono::microseconds elapsed{now_us};
    const Snapshot snapshot{
        .stream = "a", .elapsed = elapsed, .interval = std::chrono::seconds{1}, .cards = {card}};
    recording += encode(snapshot);
    const auto sample = sampler.add(snapshot);
    return parse_metrics(page_after(accounts, sample, Time{elapsed}));
  }

  static std::string bill(const Owner& owner) {
    return of_card("zes_client_busy_seconds_total", R"(class="video",owner_kind=")" + owner.kind +
                                                        R"(",owner=")" + owner.name + '"');
  }

  // Engine-seconds, and the mean, by owner or kind of row.
  std::map<std::string, std::string> report() const {
    const auto outcome =
        top({"report", "--by", "client", "--json", dir.write("recording", recording)});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const auto json = nlohmann::json::parse(outcome.out);
    std::map<std::string, std::string> rows;
    for (const auto& row : json["devices"][0]["rows"]) {
      const auto& use = row["classes"][0];
      rows[row.contains("owner") ? row["owner"]["name"] : row["row"]] =
          use["engine_s"].dump() + " " + use["mean"].dump();
    }
    return rows;
  }

  const Owner plex{"container", "0123456789ab", "plex"};
  const Owner alice{"user", "alice"};
  std::map<std::uint32_t, ProcessState> running;
  std::uint64_t now_us = 1;
  std::uint64_t card_us = 0;
  bool has_counters = true;
  std::string recording;
  top::Sampler sampler;
  top::Accounts accounts;
};

TEST_F(ClientTimes, AddUpAsProcessesComeAndGo) {
  start(10, plex, 5'000'000);  // from before the first snapshot
  start(20, alice);
  second();
  start(11, plex);
  second({{10, 400'000}, {20, 100'000}}, 50'000);
  running.erase(10);
  start(20, plex);  // the pid is reused
  second({{11, 200'000}});
  running.erase(11);
  second({{20, 200'000}}, 150'000);
  running.clear();
  const auto page = second();

  EXPECT_EQ(page.at(bill(plex)), 0.8);
  EXPECT_EQ(page.at(bill(alice)), 0.1);
  EXPECT_EQ(page.at(of_card("zes_unexplained_busy_seconds_total", R"(class="video")")), 0.2);
  EXPECT_EQ(report(), (std::map<std::string, std::string>{{"0123456789ab", "0.8 0.1"},
                                                          {"alice", "0.1 0.0125"},
                                                          {"unowned", "0.2 0.025"},
                                                          {"total", "1.1 0.1375"}}));
}

TEST_F(ClientTimes, NeedNoEngineCounters) {
  has_counters = false;
  start(10, plex);
  second();
  const auto page = second({{10, 500'000}});
  EXPECT_EQ(page.at(bill(plex)), 0.5);
  EXPECT_FALSE(mentions(page, "zes_unexplained"));
  EXPECT_EQ(page.at(R"(zes_owner_info{owner_kind="container",owner="0123456789ab",title="plex"})"),
            1);
  EXPECT_EQ(report().at(plex.name), "0.5 0.25");
  EXPECT_EQ(report().at("total"), "null null");
}

TEST_F(ClientTimes, ExpireAndAreCapped) {
  for (std::uint32_t pid = 1; pid <= 600; ++pid) start(pid, {"pod", std::to_string(pid)});
  second();
  running.clear();
  const auto is_bill = [](const auto& series) { return series.first.starts_with("zes_client_"); };
  EXPECT_EQ(std::ranges::count_if(second(), is_bill), 512);
  now_us += 900'000'000;
  EXPECT_EQ(std::ranges::count_if(second(), is_bill), 0);
}

TEST_F(ClientTimes, AProcessKeepsItsFunctionAndOwnerThroughARecording) {
  use_scenario(R"([[device]]
    vfs = 1
    load = [{ function = 1, engine = "vcs0", percent = 60 }]
    process = [{ pid = 9, name = "ffmpeg", function = 1, owner = "105", owner_title = "cams", load_percent = { vcs0 = 50 } }])");
  const auto file = dir.path() / "live";
  ASSERT_EQ(top({"record", "-n2", "-s100", file}).status, 0);
  environment["ZES_SHIM_BACKEND"] = std::nullopt;
  const auto process = nlohmann::json::parse(
      top({"replay", "--json", "-n1", file}).out)["devices"][0]["processes"][0];
  EXPECT_EQ(process["function"], 1);
  EXPECT_EQ(process["owner"].dump(), R"({"kind":"container","name":"105","title":"cams"})");
  EXPECT_NEAR(process["classes"]["video"].get<double>(), 0.15, 0.005);
  EXPECT_THAT(top({"report", "--by", "client", file}).out,
              testing::ContainsRegex(R"(cams \(container 105\) +video .* 1[45]\.)"));
}

}  // namespace
}  // namespace zes::test
