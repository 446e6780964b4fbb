// Device messages through the C calls, from jobs that run and from injected packets.
#include <array>
#include <functional>
#include <numeric>
#include <stdexcept>

#include <gmock/gmock.h>

#include "unit/mock/mock_rig.hpp"
#include "zes/mock_workload.h"

namespace zes::test {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class DeviceMessages : public testing::Test {
 protected:
  using Words = std::vector<std::uint64_t>;
  static constexpr std::uint32_t service = 5;

  template <typename Function, typename... Arguments>
  std::string call(const char* name, Arguments... arguments) {
    result = reinterpret_cast<Function>(rig.backend->find_function(name))(arguments...);
    return rig.last_error();
  }

  // Keeps each message, runs `on_message`, and replies with the sum and the count of the words.
  static void hear(void* context, const zes_mock_message_t* message, std::uint64_t* reply) {
    auto& self = *static_cast<DeviceMessages*>(context);
    EXPECT_EQ(message->service, service);
    EXPECT_TRUE(reply[0] == 0 && reply[1] == 0);
    const Words words{message->words, message->words + message->word_count};
    self.heard.push_back(words);
    self.senders.push_back(message->job);
    self.timestamps.push_back(message->timestamp_us);
    self.on_message();
    reply[0] = std::reduce(words.begin(), words.end());
    reply[1] = words.size();
  }

  void listen(zes_mock_handler_fn handler = hear) {
    EXPECT_EQ(call<zes_mock_set_handler_fn>("zesMockSetHandler", address, service, handler, this),
              "");
  }

  std::string send(std::array<std::uint64_t, 8> packet, std::uint64_t* id = nullptr,
                   std::uint64_t* reply = nullptr) {
    return call<zes_mock_send_packet_fn>("zesMockSendPacket", address, service, packet.data(), id,
                                         reply);
  }

  std::string flush() { return call<zes_mock_flush_messages_fn>("zesMockFlushMessages", address); }

  // A job of the PF, on a stream of its own, that sends `words` at each of `times_us`.
  zes_mock_job_t submit(const char* engine_class, const Words& times_us, const Words& words,
                        std::uint64_t slice_us = 10'000) {
    std::vector<zes_mock_job_message_t> messages;
    for (const auto at_us : times_us) {
      messages.push_back({at_us, service, static_cast<std::uint32_t>(words.size()), words.data()});
    }
    const zes_mock_job_desc_t desc{.size = sizeof desc,
                                   .slices = 1,
                                   .engine_class = engine_class,
                                   .slice_us = slice_us,
                                   .messages = messages.data(),
                                   .message_count = static_cast<std::uint32_t>(messages.size())};
    zes_mock_stream_t stream = 0;
    zes_mock_job_t job = 0;
    EXPECT_EQ(call<zes_mock_create_stream_fn>("zesMockCreateStream", address, 0, 0, 0, &stream),
              "");
    EXPECT_EQ(call<zes_mock_submit_job_fn>("zesMockSubmitJob", stream, &desc, &job), "");
    return job;
  }

  zes_mock_job_info_t wait(zes_mock_job_t job) {
    zes_mock_job_info_t info{.size = sizeof info};
    EXPECT_EQ(call<zes_mock_wait_job_fn>("zesMockWaitJob", job, 20'000'000, &info), "");
    return info;
  }

  std::uint64_t now_us() const { return rig.card().now().time_since_epoch() / 1us; }
  double compute_ms() const { return rig.busy_ms().at(3); }

  MockRig rig = MockRig::small();
  zes_mock_result_t result = ZES_MOCK_OK;
  std::function<void()> on_message = [] {};
  std::vector<Words> heard;
  Words senders;
  Words timestamps;
};

TEST_F(DeviceMessages, InjectedPacketsGiveAnIdAndAReply) {
  listen();
  std::uint64_t id = 0;
  std::array<std::uint64_t, 2> reply{};
  EXPECT_EQ(send({ZES_MOCK_PACKET_HEADER(ZES_MOCK_PACKET_BEGIN, 2, 0), 10, 20}, &id), "");
  rig.advance(3ms);
  EXPECT_EQ(send({ZES_MOCK_PACKET_HEADER(ZES_MOCK_PACKET_END, 1, id), 30}, nullptr, reply.data()),
            "");
  EXPECT_THAT(reply, ElementsAre(60, 3));
  EXPECT_THAT(senders, ElementsAre(0));
  EXPECT_THAT(timestamps, ElementsAre(1'003'000));
  EXPECT_EQ(flush(), "");
}

TEST_F(DeviceMessages, WrongCallsAreInvalidAndAHandlerThatThrowsIsAFailure) {
  EXPECT_EQ(
      call<zes_mock_send_packet_fn>("zesMockSendPacket", address, 1, nullptr, nullptr, nullptr),
      "the packet is null");
  listen();
  listen(nullptr);
  EXPECT_EQ(send({3}), "service 5 has no handler; call zesMockSetHandler first");
  EXPECT_EQ(result, ZES_MOCK_INVALID);

  listen();
  on_message = [] { throw 1; };
  EXPECT_EQ(send({3}), "message 1 to service 5 made its handler throw");
  EXPECT_EQ(result, ZES_MOCK_FAILED);
  EXPECT_EQ(send({1}), "");
  EXPECT_EQ(flush(), "message 2 to service 5 was left unfinished: it had no END");
}

TEST_F(DeviceMessages, AShortMessageOvertakesALongOneOfAnotherJob) {
  listen();
  Words many(1024);
  std::iota(many.begin(), many.end(), 1);
  const auto slow = submit("compute", {1000}, many);  // 147 packets, from 854 us on
  const auto quick = submit("render", {930}, Words(20, 2));
  std::string probe;
  on_message = [&] {
    if (heard.size() == 1) probe = send({ZES_MOCK_PACKET_HEADER(0, 0, 1)});
  };
  EXPECT_THAT(wait(slow).reply, ElementsAre(1024 * 1025 / 2, 1024));
  EXPECT_THAT(wait(quick).reply, ElementsAre(40, 20));
  EXPECT_EQ(probe, "message 1 belongs to another sender");
  EXPECT_THAT(senders, ElementsAre(quick, slow));
  EXPECT_THAT(heard, ElementsAre(Words(20, 2), many));
  EXPECT_EQ(flush(), "");
}

TEST_F(DeviceMessages, AHandlerSeesTheClockAndTheCountersOfItsMessagesTime) {
  listen();
  Words clock_us;
  std::vector<double> busy_ms;
  on_message = [&] {
    clock_us.push_back(now_us());
    busy_ms.push_back(compute_ms());
  };
  submit("compute", {7000, 0, 2500, 10'000}, Words(10, 1));
  const auto start_us = now_us();
  rig.advance(1s);
  EXPECT_THAT(busy_ms, testing::Pointwise(testing::DoubleNear(0.001), {0.0, 2.5, 7.0, 10.0}));
  EXPECT_EQ(timestamps, clock_us);
  EXPECT_EQ(now_us(), start_us + 1'000'000);
}

TEST_F(DeviceMessages, AHandlerMaySubmitAndWaitForAnotherJob) {
  listen();
  on_message = [&] {
    if (heard.size() == 1) {
      EXPECT_THAT(wait(submit("render", {5000}, {8})).reply, ElementsAre(8, 1));
    }
  };
  EXPECT_EQ(wait(submit("compute", {1000, 2000}, {4})).status, ZES_MOCK_JOB_SUCCESS);
  EXPECT_THAT(heard, ElementsAre(Words{4}, Words{4}, Words{8}));
}

TEST_F(DeviceMessages, AResetInMidMessageLeavesItUnfinished) {
  listen();
  const auto job = submit("compute", {100, 1000}, Words(700, 1));
  while (compute_ms() < 0.95 && now_us() < 1'100'000) rig.advance(10us);
  ASSERT_EQ(rig.inject(address, ZES_MOCK_FAULT_RESET, 0), ZES_MOCK_OK);
  const auto info = wait(job);
  EXPECT_EQ(info.status, ZES_MOCK_JOB_RESOURCES_EXHAUSTED);
  EXPECT_THAT(info.reply, ElementsAre(700, 700));
  EXPECT_THAT(flush(), HasSubstr("was left unfinished: the job failed before its END"));
  EXPECT_EQ(heard.size(), 1);
}

TEST_F(DeviceMessages, AHandlerDoesNotHearWhatEndedBeforeItWasSet) {
  submit("compute", {1000, 2000, 9000}, {});
  rig.advance(5ms);
  listen();
  EXPECT_THAT(flush(), HasSubstr("the service has no handler (the first of 2 lost)"));
  EXPECT_THAT(heard, IsEmpty());
  rig.advance(1s);
  EXPECT_EQ(heard.size(), 1);
}

TEST_F(DeviceMessages, TimestampsLeaveOutUnobservedTimeAsTheCountersDo) {
  rig = MockRig::from("clock = \"manual\"\n[[device]]");
  listen();
  ASSERT_EQ(rig.inject(address, ZES_MOCK_FAULT_UNOBSERVED, 0), ZES_MOCK_OK);
  rig.advance(1s);
  ASSERT_EQ(rig.clear(address, ZES_MOCK_FAULT_UNOBSERVED), ZES_MOCK_OK);
  EXPECT_EQ(send({3}), "");
  Words clock_us{now_us() - 1'000'000};
  on_message = [&] { clock_us.push_back(now_us() - 1'000'000); };
  wait(submit("compute", {100}, {}));
  EXPECT_EQ(timestamps, clock_us);
}

TEST_F(DeviceMessages, OnTheRealClockAWaitDeliversThemWithTheirOwnTimes) {
  rig = MockRig::from("[[device]]");
  listen();
  EXPECT_THAT(wait(submit("compute", {1000, 3000}, {6}, 3000)).reply, ElementsAre(6, 1));
  ASSERT_EQ(timestamps.size(), 2);
  EXPECT_EQ(timestamps[1] - timestamps[0], 2000);
}

}  // namespace
}  // namespace zes::test
