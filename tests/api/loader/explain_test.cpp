// zesShimExplain: each topic's source, and its reason for a missing value (N9).
#include <zes/shim.h>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

class Explain : public Rig {
 protected:
  static constexpr zes_pci_address_t small_address{0, 0, 2, 0};

  struct Question {
    zes_shim_topic_t topic;
    std::uint32_t index = 0;
    zes_pci_address_t address = card_address;
  };

  // `reason` is a part of the text, or empty for none.
  void expect_answer(const Question& question, ze_result_t result, const char* source,
                     std::string_view reason) {
    SCOPED_TRACE(testing::Message{} << "topic " << question.topic << ", index " << question.index);
    ASSERT_OK(explain(&question.address, question.topic, question.index, status.get()));
    EXPECT_EQ(status->result, result);
    EXPECT_STREQ(status->source, source);
    EXPECT_THAT(status->reason, testing::HasSubstr(std::string{reason}));
    EXPECT_EQ(status->reason[0] == '\0', reason.empty());
  }

  // Every topic that takes an address, asked about something that the card has.
  static std::vector<Question> every_topic() {
    std::vector<Question> questions;
    for (int topic = ZES_SHIM_TOPIC_ENGINE_ACTIVITY; topic <= ZES_SHIM_TOPIC_OWNER; ++topic) {
      questions.push_back(
          {static_cast<zes_shim_topic_t>(topic), topic >= ZES_SHIM_TOPIC_QUANTUM ? 2U : 0U});
    }
    return questions;
  }

  zes_shim_explain_fn explain = extension<zes_shim_explain_fn>(driver, "zesShimExplain");
  Sized<zes_shim_status_t> status;
};

TEST_F(Explain, EveryValueThatIsThereHasASourceAndNoReason) {
  expect_answer({ZES_SHIM_TOPIC_DEVICES}, ZE_RESULT_SUCCESS, "mock", "");
  for (const auto& question : every_topic()) expect_answer(question, ZE_RESULT_SUCCESS, "mock", "");
}

TEST_F(Explain, EveryValueOfALostDeviceIsLost) {
  mock.inject(ZES_MOCK_FAULT_LOST);
  for (const auto& question : every_topic()) {
    expect_answer(question, ZE_RESULT_ERROR_DEVICE_LOST, "", "unbound or removed");
  }
}

TEST_F(Explain, ADenialHasASourceAndARemedyAndCostsOnlyTheCounters) {
  mock.inject(ZES_MOCK_FAULT_DENIED);
  for (const auto& question : every_topic()) {
    const bool denied = question.topic <= ZES_SHIM_TOPIC_ENTITLEMENT;
    expect_answer(question, denied ? ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS : ZE_RESULT_SUCCESS,
                  "mock", denied ? "no permission" : "");
    EXPECT_STREQ(status->remedy, denied ? "clear the mock's 'denied' fault" : "");
  }
}

TEST_F(Explain, WhatADeviceLacksHasAReasonAndNoSource) {
  mock.inject(ZES_MOCK_FAULT_NO_VF_COUNTERS);
  for (const auto& [question, reason] : std::initializer_list<std::pair<Question, const char*>>{
           {{ZES_SHIM_TOPIC_ENTITLEMENT}, "no per-VF counters"},
           {{ZES_SHIM_TOPIC_MEMORY, 0, small_address}, "'memory_mib'"},
           {{ZES_SHIM_TOPIC_MEMORY, 1, tiled_address}, "'memory_used_mib'"},
           {{ZES_SHIM_TOPIC_ENERGY, 0, small_address}, "'power_w'"},
           {{ZES_SHIM_TOPIC_TEMPERATURE, 0, small_address}, "'temperature_c'"},
           {{ZES_SHIM_TOPIC_QUANTUM, 3}, "'quantum_ms' for function 3"},
           {{ZES_SHIM_TOPIC_PRIORITY, 1}, "'priority' for function 1"},
           {{ZES_SHIM_TOPIC_VRAM_QUOTA, 0}, "the PF has no quota"},
           {{ZES_SHIM_TOPIC_VRAM_QUOTA, 1}, "no VRAM quota"},
           {{ZES_SHIM_TOPIC_VRAM_USE, 1}, "'vram_used_mib' for function 1"}}) {
    expect_answer(question, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "", reason);
  }
}

TEST_F(Explain, SensorsOfASleepingCardAndProfilesOfDisabledVfsAreNotAvailable) {
  mock.set_vf_count(0);
  mock.inject(ZES_MOCK_FAULT_ASLEEP);
  for (const auto topic : {ZES_SHIM_TOPIC_FREQUENCY, ZES_SHIM_TOPIC_MEMORY, ZES_SHIM_TOPIC_ENERGY,
                           ZES_SHIM_TOPIC_TEMPERATURE}) {
    expect_answer({topic}, ZE_RESULT_ERROR_NOT_AVAILABLE, "mock", "asleep");
  }
  for (const auto topic :
       {ZES_SHIM_TOPIC_QUANTUM, ZES_SHIM_TOPIC_PRIORITY, ZES_SHIM_TOPIC_VRAM_QUOTA}) {
    expect_answer({topic, 2}, ZE_RESULT_ERROR_NOT_AVAILABLE, "mock", "VF 2 is not enabled");
  }
}

TEST_F(Explain, ASensorPastTheLastIsInvalid) {
  expect_answer({ZES_SHIM_TOPIC_FREQUENCY, 1}, ZE_RESULT_SUCCESS, "mock", "");
  expect_answer({ZES_SHIM_TOPIC_FREQUENCY, 2}, ZE_RESULT_ERROR_INVALID_ARGUMENT, "mock",
                "no sensor 2");
}

}  // namespace
}  // namespace zes::test
