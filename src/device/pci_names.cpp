#include "device/pci_names.hpp"

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include <fmt/core.h>

#include "support/growing_list.hpp"
#include "support/log.hpp"
#include "support/pci_address.hpp"

#ifdef ZES_SHIM_LIBPCI
extern "C" {
#include <pci/pci.h>
}
#endif

namespace zes {
namespace {

#ifdef ZES_SHIM_LIBPCI

struct DamagedDatabase {};

// libpci's own handler exits the process, and ours must not return either. It is called after the
// file is closed, so unwinding through libpci leaks nothing.
__attribute__((noreturn)) void on_pci_error(char* /*format*/, ...) { throw DamagedDatabase{}; }
void on_pci_message(char* /*format*/, ...) {}

// pci_init is left out, as it would look for a way to the hardware; the handlers are null without
// it.
std::optional<std::string> look_up(std::uint16_t vendor_id, std::uint16_t device_id,
                                   const char* ids_file) {
  const std::unique_ptr<pci_access, decltype(&pci_cleanup)> access{pci_alloc(), pci_cleanup};
  access->error = on_pci_error;
  access->warning = on_pci_message;
  access->debug = on_pci_message;
  // By default it also reads a cache in the user's home, even in a privileged process.
  access->id_lookup_mode = 0;
  int flags = PCI_LOOKUP_DEVICE | PCI_LOOKUP_NO_NUMBERS;
  if (ids_file != nullptr) {
    pci_set_name_list_path(access.get(), const_cast<char*>(ids_file), 0);
    flags |= PCI_LOOKUP_NO_HWDB;
  }
  try {
    std::array<char, 256> buffer{};
    const char* name =
        pci_lookup_name(access.get(), buffer.data(), buffer.size(), flags, vendor_id, device_id);
    if (name != nullptr) return name;
  } catch (const DamagedDatabase&) {
    log::warn("pci.ids is damaged, so devices are named by their ids");
  }
  return std::nullopt;
}

#else

std::optional<std::string> look_up(std::uint16_t, std::uint16_t, const char*) {
  return std::nullopt;
}

#endif

// Older copies of pci.ids lack these, or call them all "Intel Graphics".
std::optional<std::string> arc_pro_name(std::uint16_t vendor_id, std::uint16_t device_id) {
  constexpr std::array<std::pair<std::uint16_t, const char*>, 8> models{{{0x56b0, "A30M"},
                                                                         {0x56b1, "A40/A50"},
                                                                         {0x56b2, "A60M"},
                                                                         {0x56b3, "A60"},
                                                                         {0xe211, "B60"},
                                                                         {0xe212, "B50"},
                                                                         {0xe222, "B65"},
                                                                         {0xe223, "B70"}}};
  for (const auto& [id, model] : models) {
    if (vendor_id == intel_vendor_id && id == device_id) return fmt::format("Arc Pro {}", model);
  }
  return std::nullopt;
}

// pci.ids gives the chip, then the product in brackets: "DG2 [Arc A770]".
std::string product_of(const std::string& entry) {
  const auto open = entry.find('[');
  if (open == std::string::npos || !entry.ends_with(']')) return entry;
  return entry.substr(open + 1, entry.size() - open - 2);
}

}  // namespace

std::string device_name(std::uint16_t vendor_id, std::uint16_t device_id, const char* ids_file) {
  // Like cards share one look-up, and the parsed database is not kept. Never destroyed, for the
  // sake of atexit handlers.
  struct Name {
    std::string key;
    std::string text;
  };
  static auto* const names = new GrowingList<Name>;

  const auto ids = fmt::format("{:04x}:{:04x}", vendor_id, device_id);
  const auto key = ids + (ids_file != nullptr ? ids_file : "");
  const auto make = [&]() -> Name {
    if (auto model = arc_pro_name(vendor_id, device_id)) return {key, *model};
    if (auto entry = look_up(vendor_id, device_id, ids_file)) return {key, product_of(*entry)};
    return {key, fmt::format("{}GPU [{}]", vendor_id == intel_vendor_id ? "Intel " : "", ids)};
  };
  return names->find_or_add([&](const Name& name) { return name.key == key; }, make).text;
}

}  // namespace zes
