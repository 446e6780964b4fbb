#include "support/vendor_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <optional>

#include <fmt/core.h>

namespace zes {
namespace {

// The name that a library was linked under, whatever its file is called. Empty if it has none.
std::string_view soname_of(const link_map* map) {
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

// Why calls into the library `map` would come back to us, or null.
const char* why_it_calls_back(const link_map* map) {
  const auto soname = soname_of(map);
  if (soname.starts_with("libzes_shim.so")) return "it is zes-shim itself";
  if (soname.starts_with("libze_loader.so")) return "it is the Level Zero loader";
  return nullptr;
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
  link_map* map = nullptr;
  if (::dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) return refuse(::dlerror());
  if (const char* why = why_it_calls_back(map)) return refuse(why);

  const VendorLibrary library{handle};
  if (library.symbol("zesGetGlobalProcAddrTable") == nullptr) {
    return refuse("it is not a Sysman driver");
  }
  return library;
}

void* VendorLibrary::symbol(const char* name) const {
  // dlsym also searches what the library links, and the loader has a getter of every name.
  void* address = ::dlsym(handle_, name);
  Dl_info info{};
  void* owner = nullptr;
  if (::dladdr1(address, &info, &owner, RTLD_DL_LINKMAP) == 0) return address;
  return why_it_calls_back(static_cast<link_map*>(owner)) != nullptr ? nullptr : address;
}

bool VendorLibrary::answers_to(const std::string& name) const {
  void* loaded = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (loaded != nullptr) ::dlclose(loaded);
  return loaded == handle_;
}

}  // namespace zes
