#include "backend/mock/scenario_file.hpp"
#include "fuzzer.hpp"
#include "support/text.hpp"

void zes::test::fuzz(std::string_view input) {
  const auto scenario = TomlFile::parse(input, "input.toml").and_then(mock::read_scenario);
  if (scenario) return;
  const auto& reason = scenario.error().reason;
  require(reason.starts_with("input.toml:"), "an error names the file");
  require(printable(reason) == reason, "an error is one printable line");
}
