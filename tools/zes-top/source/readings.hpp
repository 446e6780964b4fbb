#pragma once

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_reader.hpp"

namespace zes::top {

// The reading that SnapshotMaker made `card` of, without a handle. `card` must be as `decode` gives
// it. Its texts come from a file, and are made printable.
DeviceReading reading_of(const CardState& card);

// An error from a file, as a view may show it.
Error shown(const Error& error);

}  // namespace zes::top
