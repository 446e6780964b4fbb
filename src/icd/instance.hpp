#pragma once

#include "device/driver.hpp"

namespace zes::icd {

// The process's one driver, made from the environment on first use. Null if a setting is wrong,
// which is logged once. It is never destroyed: atexit handlers run after our static destructors.
Driver* instance();

}  // namespace zes::icd
