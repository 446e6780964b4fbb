#include <gmock/gmock.h>

#include "device/device.hpp"
#include "unit/core/fake_card.hpp"

namespace zes::test {
namespace {

class ProcessesTest : public testing::Test {
 protected:
  static constexpr auto video = static_cast<std::size_t>(EngineClass::video);

  static RawClient client(std::uint64_t id, std::uint32_t pid, ClassCounter counter) {
    RawClient raw{.id = id, .pid = pid, .memory_bytes = 100 * id};
    raw.classes[video] = counter;
    return raw;
  }

  static ClassCounter ms(std::uint64_t busy_ms) { return {.busy = busy_ms * 1'000'000}; }

  // A second later these are the clients; gives each process's video time in milliseconds.
  std::vector<double> after_a_second(std::vector<RawClient> clients) {
    card->time += std::chrono::seconds{1};
    card->raw_clients = std::move(clients);
    list = device.processes().read().value();
    std::vector<double> busy_ms;
    busy_ms.reserve(list.processes.size());
    for (const auto& process : list.processes) busy_ms.push_back(*process.busy_us[video] / 1000);
    return busy_ms;
  }

  std::shared_ptr<FakeCard> card = std::make_shared<FakeCard>(std::vector<EngineId>(1), 0);
  Device device{card};
  ProcessList list;
};

TEST_F(ProcessesTest, TheTimestampIsThatOfTheCounters) {
  card->read_at = card->time;
  after_a_second({client(1, 7, ms(0))});
  EXPECT_EQ(list.timestamp_us, to_us(*card->read_at));
}

TEST_F(ProcessesTest, ClientsComeAndGoWithoutASpikeOrAStepBack) {
  EXPECT_THAT(after_a_second({client(1, 7, ms(9000))}), testing::ElementsAre(0));
  EXPECT_THAT(after_a_second({client(1, 7, ms(9200)), client(2, 7, ms(5000))}),
              testing::ElementsAre(200));
  EXPECT_EQ(list.processes[0].memory_bytes, 300U);
  EXPECT_THAT(after_a_second({client(2, 7, ms(5100))}), testing::ElementsAre(300));
  EXPECT_THAT(after_a_second({}), testing::IsEmpty());
}

TEST_F(ProcessesTest, DroppedCounterIsHeldUntilItCatchesUp) {
  after_a_second({client(1, 7, ms(500))});
  EXPECT_THAT(after_a_second({client(1, 7, ms(400))}), testing::ElementsAre(0));
  EXPECT_THAT(after_a_second({client(1, 7, ms(550))}), testing::ElementsAre(50));
}

TEST_F(ProcessesTest, CyclesAreAShareOfTheirClockAndOfTheClass) {
  after_a_second({client(1, 7, {.busy = 0, .total = 1000, .capacity = 2})});
  EXPECT_THAT(after_a_second({client(1, 7, {.busy = 300, .total = 1400, .capacity = 2})}),
              testing::ElementsAre(375));
  EXPECT_EQ(list.processes[0].busy_us[0], std::nullopt);
}

TEST_F(ProcessesTest, NoProcessOutrunsTheClock) {
  after_a_second({client(1, 7, ms(0)), client(2, 7, ms(0))});
  EXPECT_THAT(after_a_second({client(1, 7, ms(800)), client(2, 7, ms(800))}),
              testing::ElementsAre(1000));
}

TEST_F(ProcessesTest, AReusedPidStartsAtZeroAndARenamedProcessGoesOn) {
  const auto named = [](const char* name, RawClient raw) {
    raw.name = name;
    return raw;
  };
  after_a_second({named("python3", client(1, 7, ms(0)))});
  EXPECT_THAT(after_a_second({named("worker", client(1, 7, ms(300)))}), testing::ElementsAre(300));
  EXPECT_THAT(after_a_second({named("ffmpeg", client(2, 7, ms(50)))}), testing::ElementsAre(0));
  EXPECT_EQ(list.processes[0].since_us, list.timestamp_us);
}

TEST_F(ProcessesTest, HeirOfAClientStartsAtZero) {
  after_a_second({client(1, 7, ms(0))});
  EXPECT_THAT(after_a_second({client(1, 8, ms(600))}), testing::ElementsAre(0));
  EXPECT_EQ(list.processes[0].since_us, list.timestamp_us);
}

}  // namespace
}  // namespace zes::test
