#include "icd/shim_calls.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>
#include <zes/shim.h>

#include "icd/abi.hpp"
#include "icd/entry.hpp"
#include "icd/instance.hpp"

namespace zes::icd {
namespace {

// Lets `fill` write a zeroed struct of our size, and hands over as much as the caller's has room
// for.
template <typename Struct, typename Fill>
Result<> write_sized(Struct& out, Fill fill) {
  if (out.size <= sizeof out.size) return fail(Cause::invalid, "a struct's size is not set");
  Struct whole{.size = out.size};
  fill(whole);
  std::memcpy(&out, &whole, std::min<std::size_t>(out.size, sizeof whole));
  return {};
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
  });
}

Result<> shim_get_device(const zes_pci_address_t& address, zes_shim_device_t& out) {
  return device_at(address).and_then([&](Device* device) {
    return write_sized(out, [&](zes_shim_device_t& facts) {
      copy_text(facts.driver, device->info().driver);
      facts.discontinuities = device->meter().discontinuities();
    });
  });
}

Result<> shim_get_engine(const zes_pci_address_t& address, uint32_t index, zes_shim_engine_t& out) {
  return device_at(address)
      .and_then(&Device::engines)
      .and_then([&](const EngineSet* engines) -> Result<> {
        if (index >= engines->ids().size()) {
          return fail(Cause::invalid, fmt::format("there is no physical engine {}", index));
        }
        return write_sized(out, [&](zes_shim_engine_t& engine) {
          engine.tile = engines->ids()[index].tile;
          copy_text(engine.name, engines->ids()[index].name());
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
        });
      });
}

Result<> try_activity(Device& device, Result<Meter::Reading> (Meter::*read)()) {
  return device.engines()
      .and_then([&](const EngineSet* /*engines*/) { return (device.meter().*read)(); })
      .map([](const Meter::Reading& /*reading*/) {});
}

// The outer result is that of asking; the inner one is the answer.
Result<Result<>> try_topic(const zes_pci_address_t* address, zes_shim_topic_t topic) {
  const auto answer = [](Result<> result) {
    return Result<Result<>>{tl::in_place, std::move(result)};
  };
  if (topic == ZES_SHIM_TOPIC_DEVICES) return answer(instance()->check_any_device());
  auto device = device_at(*address);
  if (!device) return fail(std::move(device.error()));

  switch (topic) {
    case ZES_SHIM_TOPIC_ENGINE_ACTIVITY: return answer(try_activity(**device, &Meter::read));
    case ZES_SHIM_TOPIC_VF_ACTIVITY: return answer(try_activity(**device, &Meter::read_functions));
    default: return fail(Cause::invalid, "unknown topic");
  }
}

Result<> shim_explain(const zes_pci_address_t* address, zes_shim_topic_t topic,
                      zes_shim_status_t& out) {
  auto tried = try_topic(address, topic);
  if (!tried) return fail(std::move(tried.error()));
  const auto& answer = *tried;
  return write_sized(out, [&](zes_shim_status_t& status) {
    if (answer) return;
    status.result = result_code(answer.error().cause);
    copy_text(status.reason, answer.error().reason);
    copy_text(status.remedy, answer.error().remedy);
  });
}

// Whether the address is required depends on the topic, which Entry cannot know.
ze_result_t checked_explain(const zes_pci_address_t* address, zes_shim_topic_t topic,
                            zes_shim_status_t* out) {
  if (!address && topic != ZES_SHIM_TOPIC_DEVICES) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  return Entry<shim_explain>::call(address, topic, out);
}

template <typename Pointer, auto Function>
void* address_as() {
  const Pointer pointer = Entry<Function>::call;
  return reinterpret_cast<void*>(pointer);
}

}  // namespace

void* find_shim_function(std::string_view name) {
  if (name == "zesShimGetInfo") return address_as<zes_shim_get_info_fn, shim_get_info>();
  if (name == "zesShimGetDevice") return address_as<zes_shim_get_device_fn, shim_get_device>();
  if (name == "zesShimGetEngine") return address_as<zes_shim_get_engine_fn, shim_get_engine>();
  if (name == "zesShimGetOwner") return address_as<zes_shim_get_owner_fn, shim_get_owner>();
  if (name == "zesShimExplain")
    return reinterpret_cast<void*>(zes_shim_explain_fn{checked_explain});
  return nullptr;
}

}  // namespace zes::icd
