// Device messages below the C calls: packets, reassembly and delivery.
#include "backend/mock/messages/mailbox.hpp"

#include <numeric>
#include <stdexcept>

#include <gmock/gmock.h>

namespace zes::test {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Mailboxes : public testing::Test {
 protected:
  using Words = std::vector<std::uint64_t>;

  // Spelled out, so that the layout is checked and not merely shared.
  static constexpr std::uint64_t more = 0;
  static constexpr std::uint64_t begin = 1;
  static constexpr std::uint64_t end = 2;
  static constexpr std::uint32_t service = 5;

  static mock::Packet packet(std::uint64_t flags, std::uint64_t id, const Words& words = {}) {
    mock::Packet packet{};
    packet.fill(0xbad);
    packet[0] = flags + (words.size() * 32) + (id * 256);
    std::ranges::copy(words, packet.begin() + 1);
    return packet;
  }

  static Words count_to(std::size_t count) {
    Words words(count);
    std::iota(words.begin(), words.end(), 1);
    return words;
  }

  template <typename T>
  static std::string why(const Result<T>& result) {
    return result ? "" : result.error().reason;
  }

  Mailboxes() {
    box.set_handler(service, [this](const mock::Message& message, std::uint64_t timestamp_us) {
      heard.push_back(message.words);
      return mock::Reply{message.words.size(), timestamp_us};
    });
  }

  auto inject(const mock::Packet& packet) { return box.inject(service, packet, {}); }
  std::uint64_t open(const Words& words = {}) { return inject(packet(begin, 0, words)).value().id; }

  // From job 7.
  void send(const mock::Packet& packet, std::uint64_t at_us = 0, std::uint32_t to = service) {
    box.send(7, sender, {at_us, to, packet}, {std::chrono::microseconds{at_us}, at_us});
  }

  mock::Mailbox box;
  mock::Sender sender;
  std::vector<Words> heard;
};

TEST_F(Mailboxes, InterleavedMessagesArriveWholeAndEndGivesTheReply) {
  const auto first = open({1, 2});
  const auto second = inject(packet(begin, first, {10})).value().id;
  ASSERT_NE(first, second);
  EXPECT_THAT(inject(packet(more, first, {3, 4, 5, 6, 7, 8, 9})).value().reply, ElementsAre(0, 0));
  const auto receipt = box.inject(service, packet(end, second, {11}), 77).value();
  EXPECT_EQ(receipt.id, second);
  EXPECT_THAT(receipt.reply, ElementsAre(2, 77));
  EXPECT_TRUE(inject(packet(end, first)));
  EXPECT_TRUE(inject(packet(begin | end, 0)));
  EXPECT_THAT(heard, ElementsAre(Words{10, 11}, count_to(9), Words{}));
  EXPECT_EQ(why(box.flush()), "");
}

TEST_F(Mailboxes, AnIdIsUnknownBeforeBeginAndNeverUsedAfterEnd) {
  EXPECT_EQ(why(inject(packet(more, 0))), "message 0 is unknown");
  EXPECT_EQ(why(inject(packet(end, (1ULL << 56U) - 1))), "message 72057594037927935 is unknown");
  const auto id = open();
  EXPECT_TRUE(inject(packet(end, id)));
  EXPECT_NE(open(), id);
  EXPECT_EQ(why(inject(packet(end, id))), "message 1 has finished, or was dropped");
  EXPECT_EQ(heard.size(), 1);
}

TEST_F(Mailboxes, AReservedBitOrAChangeOfServiceLeavesTheMessageAsItWas) {
  const auto id = open({1});
  for (const std::uint64_t bit : {4U, 8U, 16U}) {
    EXPECT_THAT(why(inject(packet(end | bit, id, {9}))), HasSubstr("has a reserved bit set"));
    EXPECT_THAT(why(inject(packet(begin | bit, 0))), HasSubstr("has a reserved bit set"));
  }
  EXPECT_EQ(why(box.inject(6, packet(end, id, {9}), {})),
            "message 1 began on service 5, and cannot change to service 6");
  EXPECT_TRUE(inject(packet(end, id, {2})));
  EXPECT_THAT(heard, ElementsAre(Words{1, 2}));
  EXPECT_EQ(why(box.flush()), "");
}

TEST_F(Mailboxes, AMessageHolds1024WordsAndNoMore) {
  const auto id = open();
  for (int i = 0; i < 146; ++i) ASSERT_TRUE(inject(packet(more, id, count_to(7))));
  EXPECT_EQ(why(inject(packet(end, id, count_to(3)))),
            "message 1 would have 1025 words, which is over the limit of 1024");
  EXPECT_EQ(inject(packet(end, id, count_to(2))).value().reply[0], 1024);
}

TEST_F(Mailboxes, FlushReportsUnfinishedMessagesOnceAndLeavesThoseOfJobsOpen) {
  const auto id = open();
  send(packet(begin, 0, {1}));
  EXPECT_EQ(why(inject(packet(end, id + 1))), "message 2 belongs to another sender");
  EXPECT_EQ(why(box.flush()), "message 1 to service 5 was left unfinished: it had no END");
  EXPECT_THAT(why(inject(packet(end, id))), HasSubstr("was dropped"));
  send(packet(end, 0, {2}));
  EXPECT_EQ(why(box.flush()), "");
  EXPECT_THAT(heard, ElementsAre(Words{1, 2}));
}

TEST_F(Mailboxes, AnEndWithNoHandlerCanBeSentAgain) {
  const auto id = open({1});
  box.set_handler(service, {});
  EXPECT_FALSE(box.has_handlers());
  EXPECT_EQ(why(inject(packet(end, id, {2}))), "service 5 has no handler");
  box.set_handler(service, [](const auto& message, auto) {
    return mock::Reply{message.words.size(), 0};
  });
  EXPECT_TRUE(box.has_handlers());
  EXPECT_EQ(inject(packet(end, id, {2})).value().reply[0], 2);
}

TEST_F(Mailboxes, OpenInjectedMessagesAreBoundedAndDoNotKeepJobsOut) {
  for (int i = 0; i < 256; ++i) open();
  EXPECT_EQ(why(inject(packet(begin, 0))), "256 injected messages are open already");
  EXPECT_TRUE(inject(packet(begin | end, 0)));
  send(packet(begin, 0));
  send(packet(end, 0));
  EXPECT_TRUE(inject(packet(end, 1)));
  EXPECT_TRUE(inject(packet(begin, 0)));
  EXPECT_THAT(why(box.flush()), HasSubstr("(the first of 256 lost)"));
  EXPECT_EQ(heard.size(), 3);
  EXPECT_TRUE(inject(packet(begin, 0)));
}

TEST_F(Mailboxes, APlanEndsEachMessageOnTimeWithOnePacketAMicrosecond) {
  std::vector<mock::JobPacket> plan;
  mock::plan_message(plan, 1, service, count_to(15));
  mock::plan_message(plan, 50, service, count_to(21));
  mock::plan_message(plan, 50, service, count_to(8));
  mock::plan_message(plan, 60, service, {});
  Words times;
  for (const auto& planned : plan) {
    times.push_back(planned.at_us);
    send(planned.packet, planned.at_us);
  }
  EXPECT_THAT(times, ElementsAre(0, 0, 1, 48, 49, 50, 50, 50, 60));
  EXPECT_THAT(heard, IsEmpty());
  EXPECT_EQ(box.next_due(), 1us);

  box.deliver(50us);
  EXPECT_THAT(heard, ElementsAre(count_to(15), count_to(21), count_to(8)));
  EXPECT_THAT(box.reply(sender), ElementsAre(8, 50));
  EXPECT_EQ(box.next_due(), 60us);
}

TEST_F(Mailboxes, NothingPilesUpForAServiceThatNobodyListensTo) {
  for (int i = 0; i < 3; ++i) send(packet(begin | end, 0), 0, 6);
  EXPECT_EQ(box.next_due(), std::nullopt);
  EXPECT_EQ(why(box.flush()),
            "message 1 from job 7 to service 6 was not delivered: the service has no handler "
            "(the first of 3 lost)");
}

TEST_F(Mailboxes, AFullQueueDropsTheNewest) {
  for (std::uint64_t i = 1; i <= 4097; ++i) send(packet(begin | end, 0, {i}));
  EXPECT_THAT(why(box.flush()), HasSubstr("4096 messages were waiting already"));
  ASSERT_EQ(heard.size(), 4096);
  EXPECT_EQ(heard.back(), Words{4096});
}

TEST_F(Mailboxes, AJobThatFailsLosesOnlyItsOpenMessage) {
  send(packet(begin | end, 0, {1}));
  box.abort(sender);
  send(packet(begin, 0, {2}));
  box.abort(sender);
  EXPECT_EQ(why(box.flush()),
            "message 2 from job 7 to service 5 was left unfinished: the job failed before its END");
  EXPECT_THAT(heard, ElementsAre(Words{1}));
}

TEST_F(Mailboxes, AJobsPacketsAreCheckedLikeInjectedOnes) {
  send(packet(begin, 0));
  send(packet(end, 0), 0, 6);
  EXPECT_THAT(why(box.flush()), HasSubstr("was refused: message 1 began on service 5"));
}

TEST_F(Mailboxes, ADeliveryLeavesMessagesThatEndMeanwhileToTheNext) {
  box.set_handler(6, [&](const auto&, auto) {
    send(packet(begin | end, 0), 2);
    return mock::Reply{};
  });
  send(packet(begin | end, 0), 1, 6);
  box.deliver();
  EXPECT_EQ(box.next_due(), 2us);
}

TEST_F(Mailboxes, AHandlerThatThrowsCostsOnlyItsMessage) {
  box.set_handler(6, [](const auto&, auto) -> mock::Reply { throw std::logic_error{"oops"}; });
  send(packet(begin | end, 0), 0, 6);
  send(packet(begin | end, 0, {1}));
  EXPECT_EQ(why(box.flush()), "message 1 from job 7 to service 6 made its handler throw: oops");
  EXPECT_THAT(heard, ElementsAre(Words{1}));
}

TEST_F(Mailboxes, AHandlerMayRemoveItselfAndDeliverLaterMessagesWhoseReplyStands) {
  box.set_handler(6, [&](const auto&, auto) {
    box.set_handler(6, {});
    box.deliver();
    return mock::Reply{99, 99};
  });
  send(packet(begin | end, 0), 1, 6);
  send(packet(begin | end, 0), 2, 6);
  send(packet(begin | end, 0, {1}), 3);
  EXPECT_EQ(why(box.flush()),
            "message 2 from job 7 to service 6 was not delivered: the service has no handler");
  EXPECT_THAT(box.reply(sender), ElementsAre(1, 3));
}

}  // namespace
}  // namespace zes::test
