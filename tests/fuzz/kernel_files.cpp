// Every parser of a file in sysfs or /proc. The input's first line is the end of a path, and the
// rest becomes the content of all files that end so; an input of one line goes into every file.

#include <cerrno>

#include "fuzzer.hpp"
#include "unit/sysfs/whole_machine.hpp"

void zes::test::fuzz(std::string_view input) {
  static WholeMachine machine;
  const auto line_end = input.find('\n');
  const auto ending = line_end == std::string_view::npos ? "" : input.substr(0, line_end);

  std::vector<std::string> chosen;
  for (const auto& file : machine.files()) {
    if (file.ends_with(ending)) chosen.push_back(file);
  }
  if (chosen.empty()) return;

  for (const auto& file : chosen) machine.tree().write(file, input.substr(line_end + 1));
  // Capabilities are read only to explain a refusal.
  const auto survey = machine.survey(ending.ends_with("status") ? EACCES : 0);
  for (const auto& file : chosen) machine.mend(file);

  require(survey.cards == WholeMachine::card_count, "no file costs a card");
  require(survey.failures_without_reason == 0, "a failure has a reason");
}
