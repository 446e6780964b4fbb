#include "icd/abi.hpp"

#include <cstring>

#include "support/text.hpp"

namespace zes::icd {

Result<> none_if_unsupported(Error error, std::uint32_t& count) {
  if (error.cause != Cause::unsupported) return fail(std::move(error));
  count = 0;
  return {};
}

Result<void*> find_in_chain(void* chain, zes_structure_type_t type) {
  constexpr int max_links = 64;
  for (int links = 0; chain != nullptr; ++links) {
    if (links == max_links) return fail(Cause::invalid, "a pNext chain has more than 64 links");
    // As a number: a struct that we do not know may have a type outside the enum's range.
    std::uint32_t link_type = 0;
    std::memcpy(&link_type, chain, sizeof link_type);
    if (link_type == type) break;
    chain = static_cast<zes_base_properties_t*>(chain)->pNext;
  }
  return chain;
}

void copy_text(std::span<char> out, std::string_view text) {
  const auto clean = printable(text);
  const auto end = std::ranges::copy(utf8_prefix(clean, out.size() - 1), out.begin()).out;
  std::fill(end, out.end(), '\0');
}

}  // namespace zes::icd
