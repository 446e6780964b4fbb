#include <sys/stat.h>

#include <functional>
#include <set>

#include <gmock/gmock.h>

#include "unit/sysfs/whole_machine.hpp"

namespace zes::test {
namespace {

struct Damage {
  const char* name;
  std::function<void(const WholeMachine&, const std::string& file)> apply;
};

void PrintTo(const Damage& damage, std::ostream* out) { *out << damage.name; }

Damage filled_with(const char* name, std::function<std::string(const std::string&)> content) {
  return {name,
          [content = std::move(content)](const WholeMachine& machine, const std::string& file) {
            machine.tree().write(file, content(machine.content(file)));
          }};
}

Damage replaced_by(const char* name, int (*make)(const char*, mode_t)) {
  return {name, [make](const WholeMachine& machine, const std::string& file) {
            machine.tree().remove(file);
            if (make != nullptr) make((machine.tree().path() / file).c_str(), 0700);
          }};
}

// Engines, activity and entitlement come from the same files.
std::set<std::string> losses(const Survey& survey, const Survey& sound) {
  std::set<std::string> lost;
  for (const auto& value : survey.missing) {
    if (std::ranges::count(sound.missing, value) != 0) continue;
    const bool counted =
        value.ends_with("engines") || value.ends_with("activity") || value.ends_with("entitlement");
    lost.insert(counted ? value.substr(0, value.find(' ')) + " counters" : value);
  }
  return lost;
}

class DamagedFile : public testing::TestWithParam<Damage> {};

TEST_P(DamagedFile, CostsItsOwnValueWithAReasonAndNeverACard) {
  const WholeMachine machine;
  const auto sound = machine.survey();
  ASSERT_THAT(sound.missing,
              testing::ElementsAre("i915 entitlement", "i915 energy", "i915 temperature"));

  for (const auto& file : machine.files()) {
    GetParam().apply(machine, file);
    const auto survey = machine.survey();
    machine.mend(file);

    EXPECT_EQ(survey.cards, WholeMachine::card_count) << file;
    EXPECT_EQ(survey.failures_without_reason, 0) << file;
    // A hwmon chip is known by its name, and holds two kinds of sensor.
    EXPECT_THAT(losses(survey, sound),
                testing::SizeIs(testing::Le(file.ends_with("hwmon3/name") ? 2 : 1)))
        << file;
  }
}

INSTANTIATE_TEST_SUITE_P(
    , DamagedFile,
    testing::Values(replaced_by("Missing", nullptr), replaced_by("Folder", ::mkdir),
                    replaced_by("Fifo", ::mkfifo),
                    filled_with("Empty", [](const auto&) { return ""; }),
                    filled_with("CutShort",
                                [](const auto& text) { return text.substr(0, text.size() / 2); }),
                    filled_with("Huge", [](const auto&) { return std::string(1U << 20U, '9'); }),
                    filled_with("Garbage", [](const auto&) { return "\x1b[2J\xff=-,"; })),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace zes::test
