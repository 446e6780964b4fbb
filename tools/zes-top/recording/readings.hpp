#pragma once

#include "backend/stream/snapshot.hpp"
#include "zes-top/device_reader.hpp"

namespace zes::top::recording {

// The reading that SnapshotMaker made `card` of, without a handle. `card` must be as `decode` gives
// it. Its texts come from a file, and are made printable.
DeviceReading reading_of(const stream::CardState& card);

// An error from a file, as a view may show it.
Error shown(const Error& error);

}  // namespace zes::top::recording
