#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "support/error.hpp"
#include "support/pci_address.hpp"

namespace zes::top {

enum class Medium : std::uint8_t { file, socket };

// One value of --publish.
struct Publication {
  std::optional<PciAddress> vf;  // none: the whole host
  Medium medium = Medium::file;
  std::filesystem::path path;

  // Takes "[VF_ADDRESS=]file:PATH" or "[VF_ADDRESS=]socket:PATH". Anything else is `invalid`.
  static Result<Publication> parse(std::string_view text);
};

}  // namespace zes::top
