#include "support/vendor_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <optional>

#include <fmt/core.h>

namespace zes {
namespace {

// The name that a library was linked under, whatever its file is called. Empty if it has none.
std::string_view soname_of(void* library) {
  link_map* map = nullptr;
  if (::dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) return {};
  ElfW(Addr) strings = 0;
  std::optional<ElfW(Addr)> offset;
  for (const auto* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_SONAME) offset = entry->d_un.d_val;
  }
  // ld.so relocates this address only where the dynamic section is writable.
  if (strings < map->l_addr) strings += map->l_addr;
  return offset ? reinterpret_cast<const char*>(strings + *offset) : "";
}

}  // namespace

std::vector<std::string> split_drivers(std::string_view list) {
  std::vector<std::string> entries;
  while (!list.empty()) {
    const auto entry = list.substr(0, list.find(','));
    if (!entry.empty()) entries.emplace_back(entry);
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
  return entries;
}

Result<VendorLibrary> VendorLibrary::open(const std::string& name) {
  const auto refuse = [&](std::string_view why) {
    return fail(Cause::invalid, fmt::format("cannot use the vendor driver '{}': {}", name, why),
                fmt::format("install Intel's driver, or set {} to its path", vendor_variable));
  };

  // Lazily, as the loader would.
  void* handle = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return refuse(::dlerror());
  const auto soname = soname_of(handle);
  if (soname.starts_with("libzes_shim.so")) return refuse("it is zes-shim itself");
  if (soname.starts_with("libze_loader.so")) return refuse("it is the Level Zero loader");

  const VendorLibrary library{handle};
  if (library.symbol("zesGetGlobalProcAddrTable") == nullptr) {
    return refuse("it is not a Sysman driver");
  }
  return library;
}

void* VendorLibrary::symbol(const char* name) const { return ::dlsym(handle_, name); }

bool VendorLibrary::answers_to(const std::string& name) const {
  void* loaded = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (loaded != nullptr) ::dlclose(loaded);
  return loaded == handle_;
}

}  // namespace zes
