// Who waits for whom. One thread is held inside a call, and others must finish theirs meanwhile.

#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <latch>
#include <thread>

#include "device/driver.hpp"
#include "device/pci_names.hpp"
#include "support/growing_list.hpp"
#include "support/temp_dir.hpp"
#include "unit/core/fake_card.hpp"

namespace {
thread_local int locks_taken = 0;
}

// The linker sends the locks of std::mutex and std::shared_mutex here.
extern "C" {
int __real_pthread_mutex_lock(pthread_mutex_t* mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  ++locks_taken;
  return __real_pthread_mutex_lock(mutex);
}
int __real_pthread_rwlock_rdlock(pthread_rwlock_t* lock);
int __wrap_pthread_rwlock_rdlock(pthread_rwlock_t* lock) {
  ++locks_taken;
  return __real_pthread_rwlock_rdlock(lock);
}
}

namespace zes::test {
namespace {

// Whether `work` ends before `release` is called. The limit only turns a deadlock into a failure.
template <typename Work, typename Release>
bool ends_before(Work work, Release release) {
  const auto worker = std::async(std::launch::async, work);
  const auto status = worker.wait_for(std::chrono::seconds{30});
  release();
  return status == std::future_status::ready;
}

// Has 2 VFs and one sensor of each kind. Its clock stands still, so a check stays fresh.
class StallingCard : public FakeCard {
 public:
  explicit StallingCard(std::uint32_t bus) : FakeCard{std::vector<EngineId>(1), 2} {
    card_info.address.bus = bus;
    card_info.name = "Fake";
    for_each_kind([this]<typename Kind>(const Kind& kind) { sensors_[kind] = one<Sensor<Kind>>; });
  }

  Result<> read(RawCounters& out) override {
    if (stalls) {
      stalled.count_down();
      released.wait();
    }
    return FakeCard::read(out);
  }

  Sensors* sensors() override { return &sensors_; }

  bool stalls = false;
  std::latch stalled{1};
  std::latch released{1};

 private:
  template <typename Kind>
  static std::vector<Kind> one() {
    return {Kind{.read = [] { return decltype(Kind{}.read()){}; }}};
  }

  Sensors sensors_;
};

class Locks : public testing::Test {
 protected:
  // What the entry points for properties and handles ask of a device.
  void describe(const Card& card) {
    auto& device = *driver.find(card.info().address).value();
    EXPECT_EQ(device.name(), "Fake");
    EXPECT_TRUE(device.engine_id(0));
    EXPECT_EQ(device.binding().enabled_vfs(), 2U);
    EXPECT_TRUE(device.vf(2).function.info());
    for_each_kind([&](const auto& kind) { EXPECT_TRUE(device.sensors().list(kind)); });
  }

  template <typename Work>
  bool ends_while_the_first_card_is_read(Work work) {
    auto& device = *driver.find(first->info().address).value();
    first->stalls = true;
    const std::jthread reader{[&] { EXPECT_TRUE(device.meter().read()); }};
    first->stalled.wait();
    return ends_before(work, [&] { first->released.count_down(); });
  }

  std::shared_ptr<StallingCard> first = std::make_shared<StallingCard>(1);
  std::shared_ptr<StallingCard> second = std::make_shared<StallingCard>(2);
  Scan found{.cards = {first}};
  Driver driver{std::make_unique<ListBackend>(found)};
};

TEST_F(Locks, AnotherCardIsFoundDescribedAndReadWhileOneIsStuck) {
  EXPECT_TRUE(ends_while_the_first_card_is_read([&] {
    found.cards.push_back(second);
    auto& device = *driver.devices().value().at(1);
    describe(*second);
    EXPECT_TRUE(device.meter().read_functions());
    EXPECT_TRUE(device.processes().read());
    EXPECT_TRUE(device.sensors().list(energy_kind).value()[0].read());
    EXPECT_TRUE(device.vf(1).function.owner());
  }));
  EXPECT_EQ(second->reads, 1);
}

TEST_F(Locks, ACardThatIsStuckStillGivesItsPropertiesAndHandles) {
  describe(*first);
  EXPECT_TRUE(ends_while_the_first_card_is_read([&] { describe(*first); }));
}

TEST_F(Locks, PropertiesTakeNoneButToRefreshTheVfCount) {  // N7
  describe(*first);
  locks_taken = 0;
  describe(*first);
  EXPECT_EQ(locks_taken, 0);

  first->time += std::chrono::milliseconds{100};
  describe(*first);
  EXPECT_EQ(locks_taken, 1);
  EXPECT_EQ(first->checks, 2);
}

#ifdef ZES_SHIM_LIBPCI
TEST_F(Locks, OneCardsNameDoesNotWaitForAnothers) {
  const TempDir dir;
  const auto ids = dir.write("pci.ids", "8086  Intel\n\t56c0  Flex 170\n");
  const auto slow_ids = ids + ".fifo";
  ASSERT_EQ(::mkfifo(slow_ids.c_str(), 0600), 0);
  const std::jthread held{[&] { device_name(0x8086, 0x56a0, slow_ids.c_str()); }};
  std::ofstream writer{slow_ids};  // opens once the other thread is inside its look-up

  EXPECT_TRUE(ends_before([&] { EXPECT_EQ(device_name(0x8086, 0x56c0, ids.c_str()), "Flex 170"); },
                          [&] { writer.close(); }));
}
#endif

TEST(GrowingListRace, TheLoserGetsTheWinnersItem) {
  GrowingList<int> list;
  const auto any = [](int /*item*/) { return true; };
  const int* winner = nullptr;
  const int& loser = list.find_or_add(any, [&] {
    winner = &list.find_or_add(any, [] { return 1; });
    return 2;
  });
  EXPECT_EQ(&loser, winner);
  EXPECT_EQ(loser, 1);
}

}  // namespace
}  // namespace zes::test
