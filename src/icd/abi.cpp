#include "icd/abi.hpp"

#include "support/text.hpp"

namespace zes::icd {

Result<> none_if_unsupported(Error error, std::uint32_t& count) {
  if (error.cause != Cause::unsupported) return fail(std::move(error));
  count = 0;
  return {};
}

void copy_text(std::span<char> out, std::string_view text) {
  std::ranges::fill(out, '\0');
  if (!text.empty()) utf8_prefix(printable(text), out.size() - 1).copy(out.data(), out.size());
}

}  // namespace zes::icd
