// What a sweep over every handle costs, in things that can be counted. See docs/performance.md.

#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "kernel/polling_client.hpp"

namespace zes::test {
namespace {

// They are 2 ms apart, so at least two checks of the binding fall among them (N7).
constexpr long steady_sweeps = 120;

struct SweepCounts {
  // A line of the stand-in's file `reads`.
  struct Counter {
    unsigned engine = 0;
    unsigned function = 0;
    long reads = 0;
    long group_reads = 0;
    std::uint64_t group = 0;
  };

  std::map<std::string, long> client;
  std::vector<Counter> counters;
};

SweepCounts count_sweeps(StandIn& card, unsigned vfs) {
  card.set_vfs(vfs);
  program(card, [](unsigned engine, unsigned /*function*/) { return 1 + engine; });
  const auto reads_file = "/sys/kernel/debug/standin/" + card.address() + "/reads";
  const auto outcome = run({ZES_COUNTING_CLIENT, std::to_string(steady_sweeps), reads_file},
                           {{"ZE_ENABLE_ALT_DRIVERS", ZES_LIBRARY}});
  EXPECT_EQ(outcome.status, 0) << outcome.err;

  SweepCounts counts;
  std::istringstream lines{outcome.out};
  for (std::string name; lines >> name;) lines >> counts.client[name];
  std::ifstream reads{reads_file};
  SweepCounts::Counter one;
  while (reads >> one.engine >> one.function >> one.reads >> one.group_reads >> one.group) {
    counts.counters.push_back(one);
  }
  return counts;
}

void expect_each_counter_once(const SweepCounts& counts, long counters) {
  EXPECT_EQ(counts.client.at("descriptors_before_reading"), 0);
  EXPECT_EQ(counts.client.at("descriptors"), counters);
  EXPECT_EQ(std::ssize(counts.counters), counters);
  for (const auto& counter : counts.counters) {
    ASSERT_EQ(counter.reads, steady_sweeps) << counter.engine << ", " << counter.function;
  }
}

// The only other reads are those of sriov_numvfs, one for each check of the binding.
void expect_reads_a_sweep(const SweepCounts& counts, long reads) {
  long group_reads = 0;
  for (const auto& counter : counts.counters) group_reads += counter.group_reads;
  EXPECT_EQ(group_reads, reads * steady_sweeps);

  const auto checks = counts.client.at("read_calls") - group_reads;
  EXPECT_GE(checks, 2);
  EXPECT_LE(checks, counts.client.at("elapsed_ms") / 100 + 1);
}

void expect_no_allocation(const SweepCounts& counts) {
  EXPECT_GT(counts.client.at("first_sweep_allocations"), 0) << "the client cannot see them";
  EXPECT_EQ(counts.client.at("steady_allocations"), 0);
}

TEST(SteadySweep, Of7VfsIsOneReadOf72CountersAndNoAllocation) {
  StandIn card;
  const auto counts = count_sweeps(card, 7);
  expect_each_counter_once(counts, 72);
  expect_reads_a_sweep(counts, 1);
  expect_no_allocation(counts);
}

// Two engines of 64 functions fill a group, so 9 engines take 5.
TEST(SteadySweep, Of63VfsReadsWholeEnginesInGroupsOfAtMost128) {
  StandIn card{slot_with_63_vfs};
  const auto counts = count_sweeps(card, 63);
  expect_each_counter_once(counts, 576);
  expect_reads_a_sweep(counts, 5);
  expect_no_allocation(counts);

  std::map<std::uint64_t, unsigned> group_sizes;
  std::map<unsigned, std::set<std::uint64_t>> groups_of_engine;
  for (const auto& counter : counts.counters) {
    ++group_sizes[counter.group];
    groups_of_engine[counter.engine].insert(counter.group);
  }
  for (const auto& [group, size] : group_sizes) EXPECT_LE(size, 128U);
  for (const auto& [engine, groups] : groups_of_engine) EXPECT_EQ(groups.size(), 1U) << engine;
}

TEST(EntitlementCounters, OpenOnlyOnceAskedFor) {
  StandIn card;
  card.set_vfs(7);
  PollingClient client;
  client.poll(card);
  client.measure(card);
  EXPECT_EQ(client.descriptors(), 72);
  EXPECT_EQ(client.entitlement(card, 1, 0).result, ZE_RESULT_SUCCESS);
  EXPECT_EQ(client.descriptors(), 2 * 72);
}

}  // namespace
}  // namespace zes::test
