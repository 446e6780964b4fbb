#pragma once

#include <cstdint>

#include <level_zero/zes_api.h>

// What the fake vendor driver answers. It has two devices: one at the address of the card in
// loader/scenario.toml, with one sub-device, and one that the mock lacks.
namespace zes::test::fake {

inline constexpr std::uint32_t matched_bus = 3;
inline constexpr std::uint32_t unmatched_bus = 0x77;

// Each device has one engine and one VF, and every number about them is this.
inline constexpr std::uint32_t figure = 4711;

inline constexpr const char* name = "fake vendor";
inline constexpr const char* extension_name = "ZES_fake_extension";
inline constexpr const char* function_name = "zesFakeFunction";

// Asked for this version, a getter only writes its own name into entry
// `far_entry`, which none of our headers' tables has.
inline constexpr auto naming_version = static_cast<ze_api_version_t>(ZE_MAKE_VERSION(1, 99));
inline constexpr std::size_t far_entry = 100;

}  // namespace zes::test::fake
