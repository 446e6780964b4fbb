#pragma once

#include <zes/shim.h>

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include <nlohmann/json.hpp>

#include "kernel/poller/watch.hpp"

namespace zes::poller {

// Answers the requests of kernel/polling_client.hpp, which describes them.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  nlohmann::json answer(const nlohmann::json& request);

 private:
  struct Card {
    Card(zes_device_handle_t device, zes_pci_address_t place) : address{place}, watch{device} {}

    // Between its first reads, the library holds some more to check the tick rate. While the
    // firmware is late, it keeps those of one engine of each GT for up to 5 s.
    std::size_t spare_descriptors() const {
      const auto since = std::chrono::steady_clock::now() - opened.load();
      if (since < std::chrono::milliseconds{500}) return counters;
      return since < std::chrono::seconds{6} ? counters / 4 : 0;
    }

    zes_pci_address_t address;
    std::atomic<unsigned> sweeps{0};
    // The descriptors that it may hold: for each engine and function, one of each kind.
    std::atomic<std::size_t> counters{0};
    std::atomic<std::size_t> kinds{1};
    std::atomic<std::chrono::steady_clock::time_point> opened;  // its counters, at the latest
    std::uint64_t discontinuities = 0;
    std::mutex mutex;  // for `watch`
    Watch watch;
    std::jthread poller;
  };

  template <typename Function>
  Function extension(const char* name) const;

  nlohmann::json list_devices();
  nlohmann::json answer_for(Card& card, const std::string& verb, const nlohmann::json& request);
  void start_polling(Card& card);
  Sweep sweep(Card& card);
  std::size_t held_descriptors() const;
  void check_descriptors(Watch& watch);

  zes_shim_device_t card_facts(const Card& card) const;
  std::vector<std::string> engine_names(const Card& card) const;
  nlohmann::json measure(Card& card);
  nlohmann::json explain(const Card& card, zes_shim_topic_t topic);
  nlohmann::json profile(const Card& card, std::uint32_t function);
  nlohmann::json entitlement(Card& card, std::uint32_t function, std::uint32_t engine);

  zes_driver_handle_t driver_ = nullptr;
  std::size_t descriptors_at_start_ = 0;
  // Shared by calls into the driver, so that nobody counts the files that they open in passing.
  std::shared_mutex calling_;
  std::map<std::string, Card> cards_;
};

}  // namespace zes::poller
