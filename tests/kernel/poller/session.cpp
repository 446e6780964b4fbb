#include "kernel/poller/session.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

namespace zes::poller {
namespace {

using nlohmann::json;

constexpr std::chrono::milliseconds poll_period{40};
constexpr std::chrono::milliseconds measuring_time{500};

void require(ze_result_t result, const char* call) {
  if (result == ZE_RESULT_SUCCESS) return;
  throw std::runtime_error{fmt::format("{} gave {:#x}", call, static_cast<unsigned>(result))};
}

// Since Linux 6.2 this folder's size is the count, and asking for it takes no descriptor.
std::size_t count_descriptors() {
  struct stat status {};
  if (::stat("/proc/self/fd", &status) != 0 || status.st_size == 0) {
    throw std::runtime_error{"cannot count descriptors"};
  }
  return status.st_size;
}

// Returns how many more the process can open.
std::size_t limit_descriptors(rlim_t count) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = count;
  if (::setrlimit(RLIMIT_NOFILE, &limit) != 0) throw std::runtime_error{"cannot set the limit"};
  return count - count_descriptors();
}

json shares_of(const Table& before, const Table& after) {
  const auto result = before.result != ZE_RESULT_SUCCESS ? before.result : after.result;
  std::vector<std::vector<double>> shares;
  for (std::size_t row = 0; result == ZE_RESULT_SUCCESS && row < before.rows.size(); ++row) {
    shares.emplace_back();
    for (std::size_t i = 0; i < before.rows[row].size(); ++i) {
      shares[row].push_back(share_between(before.rows[row][i], after.rows.at(row).at(i)));
    }
  }
  return {{"result", result}, {"rows", shares}};
}

json count_of(const Count& count) { return {{"result", count.result}, {"value", count.value}}; }

}  // namespace

Session::Session() {
  require(zesInit(0), "zesInit");
  std::uint32_t count = 1;
  require(zesDriverGet(&count, &driver_), "zesDriverGet");
  // The library opens its one queue of uevents when the cards are listed again after 50 ms.
  for (int listings = 0; listings < 2; ++listings) {
    count = 0;
    require(zesDeviceGet(driver_, &count, nullptr), "zesDeviceGet");
    std::this_thread::sleep_for(std::chrono::milliseconds{listings == 0 ? 50 : 0});
  }
  descriptors_at_start_ = count_descriptors();
}

// Each card's thread looks at all cards.
Session::~Session() {
  for (auto& [name, card] : cards_) card.poller = {};
}

template <typename Function>
Function Session::extension(const char* name) const {
  void* address = nullptr;
  require(zesDriverGetExtensionFunctionAddress(driver_, name, &address), name);
  return reinterpret_cast<Function>(address);
}

json Session::answer(const json& request) {
  const std::string verb = request.at(0);
  if (verb == "devices") return list_devices();
  if (verb == "limit") return limit_descriptors(request.at(1));
  if (verb == "descriptors") {
    const std::scoped_lock no_calls{calling_};
    return held_descriptors();
  }
  if (!cards_.contains(request.at(1))) list_devices();
  return answer_for(cards_.at(request.at(1)), verb, request);
}

json Session::answer_for(Card& card, const std::string& verb, const json& request) {
  if (verb == "measure") return measure(card);
  if (verb == "explain") return explain(card, request.at(2));
  if (verb == "profile") return profile(card, request.at(2));
  if (verb == "entitlement") return entitlement(card, request.at(2), request.at(3));
  if (verb == "findings") {
    const std::scoped_lock lock{card.mutex};
    const auto found = card.watch.take_findings();
    return {{"faults", found.faults},
            {"highest_share", found.highest_share},
            {"lowest_share", found.lowest_share}};
  }
  if (verb == "poll") {
    start_polling(card);
  } else if (verb == "pause") {
    card.poller = {};
  } else if (verb != "sweeps") {
    throw std::runtime_error{"unknown request " + verb};
  }
  return card.sweeps.load();
}

json Session::list_devices() {
  const std::shared_lock call{calling_};
  std::array<zes_device_handle_t, 8> devices{};
  std::uint32_t count = devices.size();
  require(zesDeviceGet(driver_, &count, devices.data()), "zesDeviceGet");
  auto names = json::array();
  for (std::uint32_t i = 0; i < count; ++i) {
    zes_pci_properties_t pci{};
    require(zesDevicePciGetProperties(devices.at(i), &pci), "zesDevicePciGetProperties");
    const auto [domain, bus, device, function] = pci.address;
    names.push_back(fmt::format("{:04x}:{:02x}:{:02x}.{}", domain, bus, device, function));
    cards_.try_emplace(names.back(), devices.at(i), pci.address);
  }
  return names;
}

void Session::start_polling(Card& card) {
  sweep(card);
  card.poller = std::jthread{[this, &card](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(poll_period);
      sweep(card);
    }
  }};
}

Sweep Session::sweep(Card& card) {
  const std::scoped_lock lock{card.mutex};
  std::shared_lock call{calling_};
  auto sweep = card.watch.sweep();
  const bool bound = sweep.vf_count.result == ZE_RESULT_SUCCESS;
  const auto counters = bound ? engine_names(card).size() * (sweep.vf_count.value + 1) : 0;
  const auto discontinuities = card_facts(card).discontinuities;
  const bool reopened = card.counters.exchange(counters) != counters ||
                        std::exchange(card.discontinuities, discontinuities) != discontinuities;
  if (reopened || sweep.totals.result != ZE_RESULT_SUCCESS)
    card.opened = std::chrono::steady_clock::now();
  call.unlock();
  check_descriptors(card.watch);
  ++card.sweeps;
  return sweep;
}

// Beside the one sriov_numvfs that each card may keep open.
std::size_t Session::held_descriptors() const {
  std::size_t kept = 0;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    std::error_code gone;
    kept += read_symlink(entry, gone).filename() == "sriov_numvfs" ? 1 : 0;
  }
  return count_descriptors() - descriptors_at_start_ - std::min(kept, cards_.size());
}

// Left out while another card is in a call, which may be a blocked one.
void Session::check_descriptors(Watch& watch) {
  const std::unique_lock no_calls{calling_, std::try_to_lock};
  if (!no_calls) return;
  std::size_t needed = 0;
  for (const auto& [name, card] : cards_) {
    needed += card.counters * card.kinds + card.spare_descriptors();
  }
  if (count_descriptors() - descriptors_at_start_ <= needed) return;  // spares the listing
  const auto held = held_descriptors();
  if (held > needed) watch.add_fault(fmt::format("a leak: {} descriptors for {}", held, needed));
}

zes_shim_device_t Session::card_facts(const Card& card) const {
  zes_shim_device_t facts{sizeof facts};
  extension<zes_shim_get_device_fn>("zesShimGetDevice")(&card.address, &facts);
  return facts;
}

std::vector<std::string> Session::engine_names(const Card& card) const {
  const auto get = extension<zes_shim_get_engine_fn>("zesShimGetEngine");
  std::vector<std::string> names;
  zes_shim_engine_t engine{sizeof engine};
  while (get(&card.address, static_cast<std::uint32_t>(names.size()), &engine) ==
         ZE_RESULT_SUCCESS) {
    names.push_back(fmt::format("{}:{}", engine.tile, engine.name));
  }
  return names;
}

json Session::measure(Card& card) {
  const auto before = sweep(card);
  std::this_thread::sleep_for(measuring_time);
  const auto after = sweep(card);
  const std::shared_lock call{calling_};
  return {{"engines", engine_names(card)},
          {"totals", shares_of(before.totals, after.totals)},
          {"functions", shares_of(before.functions, after.functions)},
          {"vfs", shares_of(before.vfs, after.vfs)},
          {"function_count", count_of(after.function_count)},
          {"vf_count", count_of(after.vf_count)}};
}

json Session::explain(const Card& card, zes_shim_topic_t topic) {
  const std::shared_lock call{calling_};
  zes_shim_status_t status{sizeof status};
  require(extension<zes_shim_explain_fn>("zesShimExplain")(&card.address, topic, 0, &status),
          "zesShimExplain");
  return {{"result", status.result},
          {"source", status.source},
          {"reason", status.reason},
          {"remedy", status.remedy}};
}

json Session::profile(const Card& card, std::uint32_t function) {
  const std::shared_lock call{calling_};
  zes_shim_profile_t found{sizeof found};
  const auto get = extension<zes_shim_get_profile_fn>("zesShimGetProfile");
  const auto result = get(&card.address, function, &found);
  return {{"result", result},
          {"priority", found.priority},
          {"quantum_ms", found.quantum_ms},
          {"vram_quota_bytes", found.vram_quota_bytes}};
}

json Session::entitlement(Card& card, std::uint32_t function, std::uint32_t engine) {
  const auto get = extension<zes_shim_get_entitlement_fn>("zesShimGetEntitlement");
  const auto read = [&](zes_engine_stats_t& stats) {
    const std::shared_lock call{calling_};
    zes_shim_entitlement_t times{sizeof times};
    const auto result = get(&card.address, function, engine, &times);
    if (result == ZE_RESULT_SUCCESS) card.kinds = 2;
    stats = {times.active_us, times.entitled_us};
    return result;
  };
  zes_engine_stats_t before{};
  zes_engine_stats_t after{};
  read(before);  // opens the counters, which parts the two times
  std::this_thread::sleep_for(poll_period);
  read(before);
  std::this_thread::sleep_for(10 * measuring_time);
  const auto result = read(after);
  return {{"result", result},
          {"use", result == ZE_RESULT_SUCCESS ? share_between(before, after) : 0}};
}

}  // namespace zes::poller
