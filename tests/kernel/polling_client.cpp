#include "kernel/polling_client.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>
#include <numeric>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace zes::test {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PollingClient::Shares, result, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PollingClient::Count, result, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PollingClient::Measurement, engines, totals, functions, vfs,
                                   function_count, vf_count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PollingClient::Extremes, highest_share, lowest_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PollingClient::Explanation, result, source, reason, remedy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PollingClient::Profile, result, priority, quantum_ms,
                                   vram_quota_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PollingClient::Entitlement, result, use)

PollingClient::PollingClient(const ClientRights& rights) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0) {
    throw std::runtime_error{"no socket pair"};
  }
  socket_ = UniqueFd{ends[0]};
  UniqueFd theirs{ends[1]};
  ::fcntl(socket_.get(), F_SETFD, FD_CLOEXEC);

  std::vector<std::string> command{ZES_SYSMAN_POLLER};
  Environment environment{{"ZE_ENABLE_ALT_DRIVERS", ZES_LIBRARY}};
  if (!rights.root) {
    const auto& copy = installation_.emplace(ZES_SYSMAN_POLLER);
    command = as_nobody(rights.capability);
    command.push_back(copy.program());
    environment = {{"ZE_ENABLE_ALT_DRIVERS", copy.library()}, {"LD_LIBRARY_PATH", copy.lib()}};
  }
  command.push_back(std::to_string(theirs.get()));
  if (rights.seccomp_denies_perf) command.emplace_back("--deny-perf");
  process_.emplace(command, environment);
  theirs = {};
  devices();
}

PollingClient::~PollingClient() {
  if (!process_) return;
  try {
    for (const auto& address : polled_) take_findings(address);
    socket_ = {};
    const auto outcome = process_->wait();
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.out + outcome.err, "");
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

// No time limit but the runner's: the guest's clock leaps while it waits for the host's files.
nlohmann::json PollingClient::ask(const nlohmann::json& request) {
  const auto text = request.dump();
  std::string reply(1U << 17U, '\0');
  ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
  const auto size = ::recv(socket_.get(), reply.data(), reply.size(), 0);
  if (size > 0) return nlohmann::json::parse(reply.begin(), reply.begin() + size);

  auto why = "the client did not answer " + text;
  if (size == 0 && process_) {
    const auto outcome = process_->wait();
    why += fmt::format(", and ended with status {}: {}", outcome.status, outcome.err);
  }
  process_.reset();
  throw std::runtime_error{why};
}

PollingClient::Extremes PollingClient::take_findings(const std::string& address) {
  const auto findings = ask({"findings", address});
  for (const auto& fault : findings.at("faults")) ADD_FAILURE() << address << ": " << fault;
  return findings;
}

std::vector<std::string> PollingClient::devices() { return ask({"devices"}); }

void PollingClient::poll(const StandIn& card) {
  polled_.push_back(card.address());
  ask({"poll", card.address()});
}

void PollingClient::pause(const StandIn& card) { ask({"pause", card.address()}); }

unsigned PollingClient::finished_polls(const StandIn& card) {
  return ask({"sweeps", card.address()});
}

PollingClient::Extremes PollingClient::extremes(const StandIn& card) {
  return take_findings(card.address());
}

PollingClient::Measurement PollingClient::measure(const StandIn& card) {
  return ask({"measure", card.address()});
}

PollingClient::Entitlement PollingClient::entitlement(const StandIn& card, unsigned function,
                                                      unsigned engine) {
  return ask({"entitlement", card.address(), function, engine});
}

PollingClient::Explanation PollingClient::explain(const StandIn& card, zes_shim_topic_t topic) {
  return ask({"explain", card.address(), topic});
}

PollingClient::Profile PollingClient::profile(const StandIn& card, unsigned function) {
  return ask({"profile", card.address(), function});
}

unsigned PollingClient::descriptors() { return ask({"descriptors"}); }

unsigned PollingClient::limit_descriptors(unsigned limit) { return ask({"limit", limit}); }

void expect_totals(const PollingClient::Measurement& seen, const StandIn& card,
                   const Loads& loads) {
  ASSERT_EQ(seen.totals.result, ZE_RESULT_SUCCESS);
  ASSERT_EQ(seen.engines.size(), loads.size());
  for (std::size_t i = 0; i < loads.size(); ++i) {
    const auto& id = card.engines()[i].id;
    EXPECT_EQ(seen.engines[i], fmt::format("{}:{}", id.tile, id.name()));
    EXPECT_NEAR(seen.totals.rows.at(0).at(i), std::reduce(loads[i].begin(), loads[i].end()) / 1e3,
                half_a_point)
        << seen.engines[i];
  }
}

namespace {

void expect_engine_loads(const PollingClient::Measurement& seen, std::size_t engine,
                         const std::vector<unsigned>& permille) {
  SCOPED_TRACE(seen.engines.at(engine));
  const auto& functions = seen.functions.rows.at(engine);
  ASSERT_EQ(functions.size(), permille.size());
  for (std::size_t function = 0; function < permille.size(); ++function) {
    EXPECT_NEAR(functions[function], permille[function] / 1e3, half_a_point) << function;
  }
  for (std::size_t vf = 1; vf <= seen.vfs.rows.size(); ++vf) {
    const auto share = seen.vfs.rows[vf - 1].at(engine);
    if (vf < permille.size()) {
      EXPECT_NEAR(share, permille[vf] / 1e3, half_a_point) << "VF " << vf;
    } else {
      EXPECT_EQ(share, 0) << "disabled VF " << vf;  // N6
    }
  }
}

}  // namespace

void expect_loads(const PollingClient::Measurement& seen, const StandIn& card, const Loads& loads) {
  expect_totals(seen, card, loads);
  EXPECT_EQ(seen.vf_count.value, card.vfs());
  EXPECT_EQ(seen.function_count.value, card.vfs() + 1);  // N2
  ASSERT_EQ(seen.functions.result, ZE_RESULT_SUCCESS);
  ASSERT_EQ(seen.vfs.result, ZE_RESULT_SUCCESS);
  EXPECT_GE(seen.vfs.rows.size(), card.vfs());
  for (std::size_t i = 0; i < loads.size(); ++i) expect_engine_loads(seen, i, loads[i]);
}

void expect_failure(const PollingClient::Measurement& seen, ze_result_t result) {
  EXPECT_EQ(seen.totals.result, result);
  EXPECT_EQ(seen.functions.result, result);
  EXPECT_EQ(seen.vfs.result, result);
}

}  // namespace zes::test
