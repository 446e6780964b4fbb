#pragma once

#include <zes/shim.h>

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "kernel/installation.hpp"
#include "kernel/loads.hpp"
#include "kernel/stand_in.hpp"
#include "support/process.hpp"
#include "support/unique_fd.hpp"

namespace zes::test {

struct ClientRights {
  bool root = true;
  std::string capability;  // of a client that is not root: "perfmon"
  bool seccomp_denies_perf = false;
};

// A Sysman program in a process of its own, on the real loader. It checks every sample for a
// negative step, a share above 1 and leaked descriptors. Those, or a crash, fail the test.
class PollingClient {
 public:
  struct Shares {
    ze_result_t result{};
    std::vector<std::vector<double>> rows;
  };
  struct Count {
    ze_result_t result{};
    unsigned value = 0;
  };
  struct Measurement {
    std::vector<std::string> engines;  // the physical ones: "0:ccs1"
    Shares totals;                     // [0][engine handle]
    Shares functions;                  // [engine handle][function]
    Shares vfs;                        // [VF - 1][engine], for every VF that it has ever seen
    Count function_count;              // of zesEngineGetActivityExt
    Count vf_count;                    // of zesDeviceEnumEnabledVFExp
  };
  // Of any engine handle, from one poll to the next.
  struct Extremes {
    double highest_share = 0;
    double lowest_share = 0;
  };
  struct Explanation {
    ze_result_t result{};
    std::string source;
    std::string reason;
    std::string remedy;
  };
  struct Profile {
    ze_result_t result{};
    std::string priority;
    std::uint64_t quantum_ms = 0;
    std::uint64_t vram_quota_bytes = 0;
  };
  struct Entitlement {
    ze_result_t result{};
    double use = 0;
  };

  // Returns after zesInit and a first zesDeviceGet.
  explicit PollingClient(const ClientRights& rights = {});
  PollingClient(const PollingClient&) = delete;
  PollingClient& operator=(const PollingClient&) = delete;
  ~PollingClient();

  // The addresses that zesDeviceGet gives now.
  std::vector<std::string> devices();

  // Makes every activity call now and then 25 times a second, in a thread for this card.
  void poll(const StandIn& card);
  void pause(const StandIn& card);
  // Answers even while that thread is blocked.
  unsigned finished_polls(const StandIn& card);
  // Since the last call.
  Extremes extremes(const StandIn& card);

  // Over the next half second.
  Measurement measure(const StandIn& card);
  Entitlement entitlement(const StandIn& card, unsigned function, unsigned engine);
  Explanation explain(const StandIn& card, zes_shim_topic_t topic);
  Profile profile(const StandIn& card, unsigned function);

  // Beyond those that it had after zesInit.
  unsigned descriptors();
  // Returns how many the program has left under that limit.
  unsigned limit_descriptors(unsigned limit);

 private:
  nlohmann::json ask(const nlohmann::json& request);
  Extremes take_findings(const std::string& address);

  std::optional<Installation> installation_;
  UniqueFd socket_;
  std::optional<Process> process_;
  std::vector<std::string> polled_;
};

// The engines and their totals are the programmed ones, to half a point.
void expect_totals(const PollingClient::Measurement& seen, const StandIn& card, const Loads& loads);
// So are the counts and every function's shares, by both calls. A disabled VF is idle.
void expect_loads(const PollingClient::Measurement& seen, const StandIn& card, const Loads& loads);
// Every activity call fails in this way.
void expect_failure(const PollingClient::Measurement& seen, ze_result_t result);

}  // namespace zes::test
