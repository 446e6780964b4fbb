// zesDeviceProcessesGetState and zesShimGetProcesses, on the processes of scenario.toml.
#include <array>

#include <zes/shim.h>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

constexpr std::array<std::uint32_t, card_processes> card_pids{900, 4242, 5000};

class Processes : public Rig {
 protected:
  std::array<zes_shim_process_t, card_processes> shim_list() const {
    std::array<zes_shim_process_t, card_processes> all{{{.size = sizeof all[0]}}};
    std::uint32_t count = all.size();
    EXPECT_OK(get_processes(&card_address, &count, all.data()));
    EXPECT_EQ(count, all.size());
    return all;
  }

  // Lists into elements of type `Element`, which begin as zes_shim_process_t does.
  template <typename Element>
  void expect_stride(Guarded<Element>& array) const {
    auto* first = reinterpret_cast<zes_shim_process_t*>(array.get());
    array->size = sizeof(Element);
    std::uint32_t count = card_processes;
    ASSERT_OK(get_processes(&card_address, &count, first));
    for (std::uint32_t i = 0; i < card_processes; ++i) {
      EXPECT_EQ(array[i].size, sizeof(Element));
      EXPECT_EQ(array[i].pid, card_pids.at(i));
    }
  }

  zes_shim_get_processes_fn get_processes =
      extension<zes_shim_get_processes_fn>(driver, "zesShimGetProcesses");
};

TEST_F(Processes, GetStateAddsUpTheClientsOfEachProcess) {
  mock.set_load(0, "vcs0", 40);
  mock.set_load(0, "ccs0", 40);
  mock.set_load(0, "bcs0", 40);
  mock.advance(1s);
  const auto all = list(zesDeviceProcessesGetState, card);
  ASSERT_EQ(all.size(), card_processes);
  EXPECT_EQ(std::tuple(all[0].processId, all[0].memSize, all[0].engines),
            std::tuple(900U, 0U, 0U + ZES_ENGINE_TYPE_FLAG_DMA));
  EXPECT_EQ(std::tuple(all[1].processId, all[1].memSize, all[1].engines),
            std::tuple(4242U, 4100ULL << 20,
                       0U + (ZES_ENGINE_TYPE_FLAG_MEDIA | ZES_ENGINE_TYPE_FLAG_COMPUTE)));
  EXPECT_EQ(std::tuple(all[2].processId, all[2].sharedSize, all[2].engines),
            std::tuple(5000U, 0U, 0U));
}

TEST_F(Processes, GetStateCallsAShortArrayInvalidSize) {
  constexpr std::uint32_t room = card_processes + 2;
  for (std::uint32_t asked = 0; asked <= room; ++asked) {
    SCOPED_TRACE(testing::Message{} << "count " << asked);
    std::uint32_t count = asked;
    EXPECT_OK(zesDeviceProcessesGetState(card, &count, nullptr));
    EXPECT_EQ(count, card_processes);

    Guarded<zes_process_state_t> array{room};
    count = asked;
    const bool is_short = asked > 0 && asked < card_processes;
    EXPECT_EQ(zesDeviceProcessesGetState(card, &count, array.get()),
              is_short ? ZE_RESULT_ERROR_INVALID_SIZE : ZE_RESULT_SUCCESS);
    EXPECT_EQ(count, is_short ? asked : card_processes);
    for (std::uint32_t i = 0; i < room; ++i) {
      EXPECT_EQ(untouched(array[i]), i >= std::min(asked, card_processes)) << "element " << i;
      EXPECT_TRUE(untouched(array[i].stype) && untouched(array[i].pNext)) << "element " << i;
    }
  }
  EXPECT_EQ(zesDeviceProcessesGetState(card, nullptr, nullptr),
            ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  EXPECT_THAT(list(zesDeviceProcessesGetState, devices[small_device]), testing::IsEmpty());
}

TEST_F(Processes, ShimFillsAShortArrayAndSucceeds) {
  constexpr std::uint32_t room = card_processes + 2;
  for (std::uint32_t asked = 0; asked <= room; ++asked) {
    SCOPED_TRACE(testing::Message{} << "count " << asked);
    std::uint32_t count = asked;
    EXPECT_OK(get_processes(&card_address, &count, nullptr));
    EXPECT_EQ(count, card_processes);

    Guarded<zes_shim_process_t> array{room};
    if (asked > 0) array->size = sizeof(zes_shim_process_t);
    count = asked;
    EXPECT_OK(get_processes(&card_address, &count, array.get()));
    const auto filled = std::min(asked, card_processes);
    EXPECT_EQ(count, asked == 0 ? card_processes : filled);
    for (std::uint32_t i = 0; i < room; ++i) EXPECT_EQ(untouched(array[i]), i >= filled) << i;
  }
}

TEST_F(Processes, ShimStepsByTheSizeOfAnOlderStruct) {
  struct Older {
    std::uint32_t size;
    std::uint32_t pid;
  };
  Guarded<Older> array{card_processes};
  expect_stride(array);
}

TEST_F(Processes, ShimStepsByTheSizeOfANewerStruct) {
  struct Newer : zes_shim_process_t {
    std::array<std::uint64_t, 3> added;
  };
  Guarded<Newer> array{card_processes};
  expect_stride(array);
  EXPECT_STREQ(array[1].name, "ffmpeg");
  for (std::uint32_t i = 0; i < card_processes; ++i) EXPECT_TRUE(untouched(array[i].added));
}

TEST_F(Processes, ShimRefusesBadArguments) {
  Sized<zes_shim_process_t> unsized{0};
  std::uint32_t count = 1;
  const zes_pci_address_t nowhere{0, 4, 0, 0};
  EXPECT_EQ(get_processes(&card_address, &count, unsized.get()), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_TRUE(untouched(unsized->pid));
  EXPECT_EQ(get_processes(&nowhere, &count, nullptr), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(get_processes(nullptr, &count, nullptr), ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  EXPECT_EQ(get_processes(&card_address, nullptr, nullptr), ZE_RESULT_ERROR_INVALID_NULL_POINTER);
}

TEST_F(Processes, ShimGivesPrintableNamesAndMarksWhatIsUnknownN9) {
  const auto all = shim_list();
  EXPECT_THAT(all[0].name, testing::AllOf(testing::StartsWith("sway"),
                                          testing::Not(testing::HasSubstr("\x1b"))));
  EXPECT_EQ(all[0].memory_bytes, ZES_SHIM_UNKNOWN);
  EXPECT_EQ(all[1].memory_bytes, 4100ULL << 20);

  Sized<zes_shim_process_t> process;
  std::uint32_t count = 1;
  ASSERT_OK(get_processes(&tiled_address, &count, process.get()));
  constexpr auto unknown = ZES_SHIM_UNKNOWN;
  EXPECT_THAT(process->busy_us, testing::ElementsAre(unknown, 0, unknown, unknown, 0));
}

TEST_F(Processes, ShimBusyTimeIsTheMeanOverAClassEvenWithoutPerf) {
  mock.set_load(0, "vcs0", 40);
  mock.set_load(0, "vcs1", 10);
  mock.set_load(0, "ccs0", 80);
  mock.set_load(1, "ccs0", 20);
  for (const auto fault : {ZES_MOCK_FAULT_DENIED, ZES_MOCK_FAULT_NO_COUNTERS}) {
    mock.inject(fault);
    const auto before = shim_list()[1];
    mock.advance(2s);
    const auto after = shim_list()[1];
    std::vector<double> gains_us(ZES_SHIM_CLASS_COUNT);
    std::ranges::transform(after.busy_us, before.busy_us, gains_us.begin(), std::minus{});
    // ffmpeg has half of the PF's vcs0, all of its vcs1 and a quarter of its ccs0.
    EXPECT_THAT(gains_us, are_about({0, 0, 300'000, 0, 400'000}));
    EXPECT_EQ(after.timestamp_us - before.timestamp_us, 2'000'000);
    EXPECT_EQ(after.since_us, before.since_us);
    EXPECT_LE(before.since_us, before.timestamp_us);
  }
}

TEST_F(Processes, OfALostDeviceAreLostUntilItIsBack) {
  mock.inject(ZES_MOCK_FAULT_LOST);
  std::uint32_t count = 0;
  EXPECT_EQ(zesDeviceProcessesGetState(card, &count, nullptr), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(get_processes(&card_address, &count, nullptr), ZE_RESULT_ERROR_DEVICE_LOST);
  mock.clear(ZES_MOCK_FAULT_LOST);
  EXPECT_EQ(shim_list()[1].pid, 4242);
}

}  // namespace
}  // namespace zes::test
