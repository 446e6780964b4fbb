// From a publisher to the driver's relay backend. The reader is mostly another zes-top serve, as in
// a guest: its file shows what Sysman answers in a process that lives on.

#include "cli/relay/publish_fixture.hpp"

namespace zes::test {
namespace {

class Relay : public PublishFixture, public testing::WithParamInterface<std::string> {
 protected:
  std::unique_ptr<Process> publish(const std::string& vf = "",
                                   const std::string& options = "-s 20") const {
    return serve({vf + GetParam() + ":" + path("relay")}, options);
  }

  std::unique_ptr<Process> republish() const {
    return serve({file("seen")}, "-s 20 --backend relay:" + path("relay"));
  }

  // zes-top has this cause from ZE_RESULT_ERROR_NOT_AVAILABLE alone.
  void expect_not_available() const {
    const auto line = first_that(seen, std::not_fn(has_totals));
    EXPECT_EQ(line.cards.at(0).totals.error().cause, Cause::unavailable);
  }

  const Source seen = lines_in("seen");
};

TEST_P(Relay, CarriesTheHostsLoadOwnersAndProcesses) {
  const auto publisher = publish();
  const auto reader = republish();
  expect_share(seen, 0.05, 0);
  expect_share(seen, 0.4, 1);
  expect_share(seen, 0.1, 2);
  const auto line = first_that(seen, has_totals);
  EXPECT_TRUE(line.simulated);
  EXPECT_EQ(line.cards[0].functions.value().at(2).owner.value(), (Owner{"vm", "tenant-b"}));
  EXPECT_EQ(line.cards[0].processes.value().at(0).name, "host-job");
}

TEST_P(Relay, CarriesOneVfsLoadToZesTop) {
  const auto publisher = publish(vf1);
  wait_until([&] {
    return shell(R"("$0" --json -n1 -s 300 --backend relay:)" + path("relay") + R"( | jq -en '
      input.devices | length == 1 and (.[0] | .address == "0000:03:00.1"
        and (.functions | length) == 1 and (.engines[0].busy | . > 0.39 and . < 0.41))')")
               .status == 0;
  });
}

TEST_P(Relay, StaleIsNotAvailableAndEitherSideMayRestart) {
  auto reader = republish();
  EXPECT_TRUE(seen().absence);
  auto publisher = publish(vf1);
  expect_share(seen, 0.4);

  ::kill(publisher->pid(), SIGSTOP);
  expect_not_available();
  const auto before = totals(first_that(seen, [&](const Snapshot& line) {
    ::kill(publisher->pid(), SIGCONT);
    return has_totals(line);
  }));

  stop(*publisher, SIGKILL);
  publisher = publish(vf1);
  const auto restarted = std::chrono::system_clock::now();
  const auto after = totals(first_that(seen, [&](const Snapshot& line) {
    return line.time > restarted && has_totals(line) && line.cards[0].discontinuities > 0;
  }));
  EXPECT_GE(after.busy_us[0], before.busy_us[0]);  // N5
  expect_share(seen, 0.4);

  stop(*reader, SIGKILL);
  reader = republish();
  expect_share(seen, 0.4);
}

TEST_P(Relay, ASampleThatRepeatsIsNotIdleness) {
  const auto publisher = publish("", "-s 3600000");
  const auto reader = republish();
  const auto before = totals(first_that(seen, has_totals));
  let_samples_pass(seen, 5);
  EXPECT_EQ(totals(seen()).timestamp_us, before.timestamp_us);
}

INSTANTIATE_TEST_SUITE_P(, Relay, testing::Values("file", "socket"),
                         [](const auto& medium) { return medium.param; });

}  // namespace
}  // namespace zes::test
