#pragma once

#include <cstdint>
#include <string>

namespace zes::top::doctor {

using Capabilities = std::uint64_t;

constexpr Capabilities capability(unsigned number) { return Capabilities{1} << number; }

// Those that the file at `path` is permitted; none if they cannot be read.
Capabilities file_capabilities(const char* path);

// As setcap takes them: "cap_sys_ptrace,cap_perfmon=ep".
std::string setcap_text(Capabilities capabilities);

}  // namespace zes::top::doctor
