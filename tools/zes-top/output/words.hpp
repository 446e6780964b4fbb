#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "zes-top/model/sample.hpp"

// How values are written for people, in tables and on the screen.
namespace zes::top {

// Rounded, at a fraction of what it costs to format a real number.
std::string whole_number(double value);

std::string percent(double share);
std::string bytes_text(std::uint64_t bytes);

// "4 ms" or "1.5 s". It rounds up, since waits are upper bounds.
std::string wait_text(double ms);

// "16 ms" or "unlimited"
std::string quantum_words(std::uint64_t quantum_ms);

// "ccs0", or "1:ccs0" on a card that has several tiles.
std::string engine_title(const DeviceIdentity& device, std::size_t engine);

// Its owner's name, or else its title.
std::string function_name(const FunctionIdentity& function);

// "web (VF 2)", or "VF 2" without an owner.
std::string named_function(const FunctionIdentity& function);

// "web (vm)", or "family_photos (vm 7b1e40d2)". Each name is cut to `widest`.
std::string titled(const Owner& owner, std::size_t widest = std::string::npos);

// "n/a: REASON", and the remedy below it.
std::string note_lines(const Error& error, std::string_view indent = {});

// "PCIe 4.0 x8"
std::string link_words(PciLink link);

struct Reading {
  std::string title;
  Result<std::string> value;
};

// One of each kind: the clock, memory, power, and then the plain kinds in their order.
std::vector<Reading> sensor_readings(const SensorSamples& sensors);

// "throttled: power, thermal", or nothing.
std::string throttle_text(const SensorSamples& sensors);

}  // namespace zes::top
