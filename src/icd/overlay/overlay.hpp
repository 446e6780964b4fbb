#pragma once

#include "icd/overlay/handle_pool.hpp"
#include "icd/overlay/media_views.hpp"
#include "icd/overlay/tables.hpp"
#include "support/vendor_library.hpp"

namespace zes::icd::overlay {

// What the overlay's entries share.
struct Overlay {
  explicit Overlay(VendorLibrary opened);

  VendorLibrary library;

  // Of each side, only the tables that our entries call. Any of the vendor's entries may be null.
  ze_driver_dditable_t vendor_core{};
  zes_dditable_t vendor{};
  zes_dditable_t own{};

  HandlePool handles;
  MediaViews views;
};

// Made on first use and never destroyed. Null if the vendor cannot be used, which is logged once;
// no table then gets an entry, so entries need not check.
Overlay* state();

template <typename Entry, typename... Arguments>
ze_result_t call_vendor(Entry entry, Arguments... arguments) {
  return entry != nullptr ? entry(arguments...) : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

// Has the vendor fill `table`, and then sets `entry` in it to ours, if `version` has that entry.
template <typename Table, typename Entry>
ze_result_t forward_but(const char* getter, Version version, Table* table, Version since,
                        Entry Table::*entry, std::type_identity_t<Entry> ours) {
  const auto result = get_table(getter, version, static_cast<void*>(table));
  if (result == ZE_RESULT_SUCCESS && version >= since) table->*entry = ours;
  return result;
}

}  // namespace zes::icd::overlay
