#include "zes-top/source/owner_map.hpp"

#include "fuzzer.hpp"
#include "support/text.hpp"

void zes::test::fuzz(std::string_view input) {
  const auto names = top::parse_owner_names(input, "owners.toml");
  if (!names) {
    require(names.error().reason.starts_with("owners.toml:"), "an error names the file");
    return;
  }
  for (const auto& [address, name] : *names) {
    require(!name.empty() && printable(name) == name, "a name is printable text");
  }
}
