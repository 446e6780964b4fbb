#include "icd/abi.hpp"

#include "support/text.hpp"

namespace zes::icd {

Result<> none_if_unsupported(Error error, std::uint32_t& count) {
  if (error.cause != Cause::unsupported) return fail(std::move(error));
  count = 0;
  return {};
}

void copy_text(std::span<char> out, std::string_view text) {
  const auto clean = printable(text);
  const auto end = std::ranges::copy(utf8_prefix(clean, out.size() - 1), out.begin()).out;
  std::fill(end, out.end(), '\0');
}

}  // namespace zes::icd
