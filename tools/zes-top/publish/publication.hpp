#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/pci_address.hpp"

namespace zes::top {

enum class Medium : std::uint8_t {
  file,
  socket,
  owner_socket,  // each peer gets the VFs that it holds
};

// One value of --publish.
struct Publication {
  std::string text;              // as typed
  std::optional<PciAddress> vf;  // that it is limited to
  Medium medium = Medium::file;
  std::filesystem::path path;

  bool is_of_whole_host() const { return !vf && medium != Medium::owner_socket; }

  // Takes "[VF_ADDRESS=]file:PATH", "[VF_ADDRESS=]socket:PATH" or "owner:PATH". Anything else is
  // `invalid`.
  static Result<Publication> parse(std::string_view text);
};

}  // namespace zes::top
