#include "icd/overlay/overlay.hpp"

#include <array>
#include <atomic>
#include <cstdlib>

#include <fmt/core.h>

#include "icd/entry.hpp"
#include "support/log.hpp"
#include "support/setting.hpp"

namespace zes::icd::overlay {
namespace {

// The newest version whose entries we call.
constexpr Version known_version = ZE_API_VERSION_1_12;

ze_result_t call_getter(const VendorLibrary& library, const char* name, Version version,
                        void* table) {
  auto* getter = reinterpret_cast<ze_result_t (*)(Version, void*)>(library.symbol(name));
  return getter != nullptr ? getter(version, table) : ZE_RESULT_SUCCESS;
}

template <typename Table>
void copy_table(const VendorLibrary& library, const char* getter, Table& copy) {
  // Some drivers fill all the entries that they know, whatever the version.
  struct {
    Table table;
    std::array<void*, 256> newer_entries;
  } roomy{};
  if (call_getter(library, getter, known_version, &roomy) == ZE_RESULT_SUCCESS) copy = roomy.table;
}

// The loader would get each of the vendor's handles twice, and mix up whose they are.
Result<VendorLibrary> check_not_listed(VendorLibrary library) {
  for (const auto& driver : split_drivers(setting(drivers_variable))) {
    if (!library.answers_to(driver)) continue;
    return fail(Cause::invalid,
                fmt::format("the vendor driver '{}' is also in {}", driver, drivers_variable),
                "list zes-shim in its place");
  }
  return library;
}

Overlay* make_overlay() {
  const auto library = VendorLibrary::open(setting(vendor_variable)).and_then(check_not_listed);
  if (library) return new Overlay{*library};
  log::error(describe(library.error()));
  return nullptr;
}

}  // namespace

Overlay::Overlay(VendorLibrary opened) : library{opened} {
  copy_table(library, "zeGetDriverProcAddrTable", vendor_core);
  copy_table(library, "zesGetGlobalProcAddrTable", vendor.Global);
  copy_table(library, "zesGetDriverProcAddrTable", vendor.Driver);
  copy_table(library, "zesGetDeviceProcAddrTable", vendor.Device);
  copy_table(library, "zesGetDeviceExpProcAddrTable", vendor.DeviceExp);
  copy_table(library, "zesGetEngineProcAddrTable", vendor.Engine);
  copy_table(library, "zesGetVFManagementExpProcAddrTable", vendor.VFManagementExp);
  fill_table(own.Engine, known_version);
  fill_table(own.VFManagementExp, known_version);
}

Overlay* state() {
  static auto* const made = make_overlay();
  return made;
}

// Getters ask this outside any guard. So it does not use `setting`, which allocates, nor a static
// with an initialiser, whose lock a fork could leave taken.
bool is_on() {
  enum class Answer : std::uint8_t { unknown, no, yes };
  static constinit std::atomic<Answer> answer{Answer::unknown};
  if (answer == Answer::unknown) {
    const char* name = ::secure_getenv(vendor_variable);
    answer = name != nullptr && *name != '\0' ? Answer::yes : Answer::no;
  }
  return answer == Answer::yes;
}

ze_result_t get_table(const char* getter, Version version, void* table) {
  return guarded([&] {
    if (state() == nullptr) return ZE_RESULT_ERROR_UNINITIALIZED;
    return call_getter(state()->library, getter, version, table);
  });
}

}  // namespace zes::icd::overlay
