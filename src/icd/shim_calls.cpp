#include "icd/shim_calls.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include <zes/shim.h>

#include "icd/abi.hpp"
#include "icd/entry.hpp"
#include "icd/explain.hpp"
#include "icd/instance.hpp"

namespace zes::icd {
namespace {

Result<> check_size(uint32_t size) {
  if (size <= sizeof size) return fail(Cause::invalid, "a struct's size is not set");
  return {};
}

// Hands over as much of `whole` as the caller's struct of `size` bytes has room for.
template <typename Struct>
void copy_sized(void* out, uint32_t size, Struct whole) {
  whole.size = size;
  std::memcpy(out, &whole, std::min<std::size_t>(size, sizeof whole));
}

// `fill` gets a zeroed struct of our own size.
template <typename Struct, typename Fill>
Result<> write_sized(Struct& out, Fill fill) {
  return check_size(out.size).map([&] {
    Struct whole{};
    fill(whole);
    copy_sized(&out, out.size, whole);
  });
}

// Count-then-fill, for an array whose first element gives the size of all.
template <typename Struct, typename Item, typename Convert>
Result<> write_sized_array(uint32_t& count, Struct* out, const std::vector<Item>& items,
                           Convert convert) {
  const uint32_t stride = asks_for_count(count, out) ? sizeof *out : out->size;
  auto* bytes = reinterpret_cast<char*>(out);
  return check_size(stride).and_then([&] {
    return count_or_fill(count, bytes, items.size(), [&](char& /*byte*/, uint32_t index) {
      copy_sized(bytes + std::size_t{index} * stride, stride, convert(items[index]));
    });
  });
}

// These functions can only be had from a driver handle, so the instance exists.
Result<Device*> device_at(const zes_pci_address_t& address) {
  return instance()->find(from_api(address));
}

Result<> shim_get_info(zes_shim_info_t& out) {
  const auto& backend = instance()->backend();
  return write_sized(out, [&](zes_shim_info_t& info) {
    copy_text(info.version, ZES_SHIM_VERSION);
    copy_text(info.backend, backend.name());
    info.simulated = backend.simulated();
    info.second_hand = backend.second_hand();
  });
}

zes_shim_state_t state_of(Device& device) {
  const auto turn = device.binding().take_turn();
  if (!turn) return ZES_SHIM_STATE_LOST;
  switch (turn->card->power_state()) {
    case PowerState::asleep: return ZES_SHIM_STATE_ASLEEP;
    case PowerState::unobserved: return ZES_SHIM_STATE_UNOBSERVED;
    case PowerState::observed: break;
  }
  return ZES_SHIM_STATE_OBSERVED;
}

Result<> shim_get_device(const zes_pci_address_t& address, zes_shim_device_t& out) {
  return device_at(address).and_then([&](Device* device) {
    return write_sized(out, [&](zes_shim_device_t& facts) {
      copy_text(facts.driver, device->info().driver);
      facts.discontinuities = device->meter().discontinuities();
      facts.unobserved_us = device->meter().unobserved_us();
      facts.state = state_of(*device);
    });
  });
}

Result<> shim_get_engine(const zes_pci_address_t& address, uint32_t index, zes_shim_engine_t& out) {
  return device_at(address)
      .and_then([&](Device* device) { return device->engine_id(index); })
      .and_then([&](EngineId id) {
        return write_sized(out, [&](zes_shim_engine_t& engine) {
          engine.tile = id.tile;
          copy_text(engine.name, id.name());
        });
      });
}

Result<> shim_get_owner(const zes_pci_address_t& address, uint32_t function,
                        zes_shim_owner_t& out) {
  return device_at(address)
      .and_then([&](Device* device) {
        return Function{device->binding(), function}.owner();
      })
      .and_then([&](const std::optional<Owner>& known) {
        return write_sized(out, [&](zes_shim_owner_t& owner) {
          if (!known) return;
          copy_text(owner.kind, known->kind);
          copy_text(owner.name, known->name);
          copy_text(owner.title, known->title);
        });
      });
}

Result<> shim_get_holders(const zes_pci_address_t& address, uint32_t function, uint32_t& count,
                          zes_shim_holder_t* out) {
  return device_at(address)
      .and_then([&](Device* device) {
        return Function{device->binding(), function}.holders();
      })
      .and_then([&](const std::vector<Holder>& holders) {
        return write_sized_array(count, out, holders, [](const Holder& known) {
          zes_shim_holder_t holder{.pid = known.pid, .start_ticks = known.start_ticks};
          // If it were cut or cleaned, it could name another's.
          copy_text(holder.cgroup, known.cgroup);
          if (holder.cgroup != known.cgroup) copy_text(holder.cgroup, "");
          return holder;
        });
      });
}

Result<> shim_get_profile(const zes_pci_address_t& address, uint32_t number,
                          zes_shim_profile_t& out) {
  auto device = device_at(address);
  if (!device) return fail(std::move(device.error()));
  const Function function{(*device)->binding(), number};
  return function.schedule().and_then([&](const Schedule& schedule) {
    const auto quota = function.info().value_or(FunctionInfo{}).vram_quota_bytes;
    return write_sized(out, [&](zes_shim_profile_t& profile) {
      copy_text(profile.priority, schedule.priority.value_or(""));
      profile.quantum_ms = schedule.quantum_ms ? *schedule.quantum_ms : ZES_SHIM_UNKNOWN;
      profile.vram_quota_bytes = quota.value_or(ZES_SHIM_UNKNOWN);
      const auto number_of = [](const auto& value) -> uint64_t {
        return value ? uint64_t{*value} : ZES_SHIM_UNKNOWN;
      };
      profile.preempt_timeout_us = number_of(schedule.preempt_timeout_us);
      profile.keeps_idle_turn = number_of(schedule.keeps_idle_turn);
    });
  });
}

Result<Entitlements*> entitlements_at(const zes_pci_address_t& address, uint32_t engine) {
  return device_at(address).and_then([&](Device* device) {
    return device->engine_id(engine).map([&](EngineId /*id*/) { return &device->entitlements(); });
  });
}

zes_shim_entitlement_t shim_entitlement(const Entitlement& times) {
  return {.active_us = times.active_us, .entitled_us = times.entitled_us};
}

Result<> shim_get_entitlement(const zes_pci_address_t& address, uint32_t function, uint32_t engine,
                              zes_shim_entitlement_t& out) {
  return entitlements_at(address, engine)
      .and_then([&](Entitlements* card) { return card->read(function, engine); })
      .and_then([&](const Entitlement& times) {
        return write_sized(out, [&](auto& whole) { whole = shim_entitlement(times); });
      });
}

Result<> shim_get_entitlements(const zes_pci_address_t& address, uint32_t engine, uint32_t& count,
                               zes_shim_entitlement_t* out) {
  return entitlements_at(address, engine)
      .and_then([&](Entitlements* card) { return card->read_all(engine); })
      .and_then([&](const std::vector<Entitlement>& all) {
        return write_sized_array(count, out, all, shim_entitlement);
      });
}

zes_shim_process_t shim_process(const Process& process, uint64_t timestamp_us) {
  zes_shim_process_t out{.pid = process.pid,
                         .memory_bytes = process.memory_bytes.value_or(ZES_SHIM_UNKNOWN),
                         .since_us = process.since_us,
                         .timestamp_us = timestamp_us,
                         .function = process.function,
                         .resident_bytes = process.resident_bytes.value_or(ZES_SHIM_UNKNOWN)};
  copy_text(out.name, process.name);
  copy_text(out.owner_kind, process.owner.kind);
  copy_text(out.owner_name, process.owner.name);
  copy_text(out.owner_title, process.owner.title);
  std::ranges::copy(process.engines, out.engines);
  std::ranges::transform(process.busy_us, out.busy_us, [](std::optional<double> busy_us) {
    return busy_us ? static_cast<uint64_t>(std::llround(*busy_us)) : ZES_SHIM_UNKNOWN;
  });
  return out;
}

Result<> shim_get_processes(const zes_pci_address_t& address, uint32_t& count,
                            zes_shim_process_t* out) {
  auto list =
      device_at(address).and_then([](Device* device) { return device->processes().read(); });
  if (!list) return fail(std::move(list.error()));
  return write_sized_array(count, out, list->processes, [&](const Process& process) {
    return shim_process(process, list->timestamp_us);
  });
}

Result<> write_status(const Explanation& explanation, zes_shim_status_t& out) {
  return write_sized(out, [&](zes_shim_status_t& status) {
    copy_text(status.source, explanation.source);
    if (explanation.outcome) return;
    const auto& error = explanation.outcome.error();
    status.result = result_code(error.cause);
    copy_text(status.reason, error.reason);
    copy_text(status.remedy, error.remedy);
  });
}

Result<> explain_devices(zes_shim_status_t& out) {
  return write_status({instance()->check_any_device(), std::string{instance()->backend().name()}},
                      out);
}

Result<> explain_value(const zes_pci_address_t& address, zes_shim_topic_t topic, uint32_t index,
                       zes_shim_status_t& out) {
  return device_at(address)
      .and_then([&](Device* device) { return explain(*device, topic, index); })
      .and_then([&](const Explanation& explanation) { return write_status(explanation, out); });
}

// Only one topic goes without an address.
ze_result_t shim_explain(const zes_pci_address_t* address, zes_shim_topic_t topic, uint32_t index,
                         zes_shim_status_t* out) {
  return topic == ZES_SHIM_TOPIC_DEVICES ? Entry<explain_devices>::call(out)
                                         : Entry<explain_value>::call(address, topic, index, out);
}

template <typename Pointer>
void* address_of(Pointer function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

void* find_extension_function(Driver& driver, std::string_view name) {
  const std::array<std::pair<std::string_view, void*>, 10> functions{{
      {"zesShimGetInfo", address_of<zes_shim_get_info_fn>(Entry<shim_get_info>::call)},
      {"zesShimGetDevice", address_of<zes_shim_get_device_fn>(Entry<shim_get_device>::call)},
      {"zesShimGetEngine", address_of<zes_shim_get_engine_fn>(Entry<shim_get_engine>::call)},
      {"zesShimGetOwner", address_of<zes_shim_get_owner_fn>(Entry<shim_get_owner>::call)},
      {"zesShimGetHolders", address_of<zes_shim_get_holders_fn>(Entry<shim_get_holders>::call)},
      {"zesShimGetProfile", address_of<zes_shim_get_profile_fn>(Entry<shim_get_profile>::call)},
      {"zesShimGetEntitlement",
       address_of<zes_shim_get_entitlement_fn>(Entry<shim_get_entitlement>::call)},
      {"zesShimGetEntitlements",
       address_of<zes_shim_get_entitlements_fn>(Entry<shim_get_entitlements>::call)},
      {"zesShimGetProcesses",
       address_of<zes_shim_get_processes_fn>(Entry<shim_get_processes>::call)},
      {"zesShimExplain", address_of<zes_shim_explain_fn>(shim_explain)},
  }};
  for (const auto& [known, function] : functions) {
    if (known == name) return function;
  }
  return driver.backend().find_function(name);
}

}  // namespace zes::icd
