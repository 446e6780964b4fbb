// zes-top's intel_gpu_top beside Debian's on the i915 stand-in, and alone on xe.

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "kernel/installation.hpp"
#include "kernel/stand_in.hpp"
#include "support/process.hpp"

namespace zes::test::intel_gpu_top {
namespace {

using nlohmann::ordered_json;
using testing::ElementsAreArray;
using testing::HasSubstr;
using Words = std::vector<std::string>;

// The first line of `text` in which `mark` stands, or else its last line.
std::string line_with(const std::string& text, std::string_view mark) {
  std::istringstream in{text};
  std::string found;
  for (std::string line; std::getline(in, line) && found.find(mark) == std::string::npos;) {
    found = line;
  }
  return found;
}

Words fields_of(const std::string& line) {
  std::istringstream in{line};
  return {std::istream_iterator<std::string>{in}, {}};
}

// Every path to a value, in order, with the value if it is a unit and else its type.
Words shape_of(const ordered_json& sample) {
  Words shape;
  const auto flat = sample.flatten();
  for (const auto& [path, value] : flat.items()) {
    if (path.starts_with("/clients")) continue;  // the stand-in has none
    shape.push_back(path + ' ' + (value.is_string() ? value.dump() : value.type_name()));
  }
  return shape;
}

std::string ours(Words arguments) {
  arguments.insert(arguments.begin(), {ZES_TOP, "intel_gpu_top"});
  const auto outcome = run(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

// Debian's 1.27 has no -n, shows physical engines, and leaves the brackets to its reader. It also
// predates the names of the compute class.
std::string debians(const std::string& flag, int lines) {
  const auto script = fmt::format(
      R"(intel_gpu_top -s 2000 {} | head -n {} | sed 's/\[unknown]/Compute/; s/UNKN/ CCS/')", flag,
      lines);
  return run({"sh", "-c", script}).out;
}

class BesideIntelGpuTop : public testing::Test {
 protected:
  static constexpr std::array engines{"rcs0", "bcs0", "vcs0", "vcs1", "vecs0", "vecs1", "ccs0"};
  static unsigned percent(std::size_t engine) { return 7 + 13 * static_cast<unsigned>(engine); }

  static void put(const std::string& file, const std::string& text) {
    EXPECT_TRUE(std::ofstream{file} << text << std::flush) << file;
  }

  void SetUp() override {
    put("/sys/module/standin/parameters/i915_variant", "upstream");
    put("/sys/bus/pci/drivers/i915/bind", address);
    for (std::size_t i = 0; i < engines.size(); ++i) {
      put("/sys/kernel/debug/standin/" + address + "/load",
          fmt::format("0 0 {} {}", engines.at(i), 10 * percent(i)));
    }
  }

  void TearDown() override { put("/sys/bus/pci/drivers/i915/unbind", address); }

  const std::string address{slot_with_7_vfs};
};

TEST_F(BesideIntelGpuTop, JsonHasTheSameKeysInTheSameOrderAndBothReadTheLoad) {
  const auto stream = debians("-J", 200);
  auto theirs = ordered_json::parse('[' + stream.substr(0, stream.rfind("\n},")) + "}]").back();
  const auto mine = ordered_json::parse(ours({"-Jp", "-n2", "-s2000"})).back();

  // The stand-in has no clock files under i915.
  for (const auto* unmeasured : {"interrupts", "rc6", "frequency"}) theirs.erase(unmeasured);
  ASSERT_EQ(theirs.at("engines").size(), engines.size());
  std::size_t index = 0;
  for (const auto& [name, engine] : theirs.at("engines").items()) {
    engine.erase("sema");
    engine.erase("wait");
    EXPECT_NEAR(engine.at("busy").get<double>(), percent(index), 0.5) << name;
    EXPECT_NEAR(mine.at("engines").at(name).at("busy").get<double>(), percent(index), 0.5) << name;
    ++index;
  }
  EXPECT_THAT(shape_of(mine), ElementsAreArray(shape_of(theirs)));
}

TEST_F(BesideIntelGpuTop, TextHasTheSameHeadersAndColumns) {
  const auto theirs = debians("-l", 2);
  const auto mine = ours({"-lp", "-n2", "-s2000"});
  // IRQ and RC6 take these characters of each line.
  const auto without_irq_and_rc6 = [](std::string line) { return line.erase(10, 13); };
  for (const auto* header : {"Freq", "req  act"}) {
    EXPECT_EQ(line_with(mine, header), without_irq_and_rc6(line_with(theirs, header)));
  }
  const auto last_row = line_with(mine, "\n");
  EXPECT_EQ(last_row.size(), line_with(mine, "Freq").size());
  for (std::size_t i = 0; i < engines.size(); ++i) {
    EXPECT_NEAR(std::stod(fields_of(last_row).at(2 + 3 * i)), percent(i), 0.5) << engines.at(i);
  }
}

TEST_F(BesideIntelGpuTop, ListHasTheSameNodesAndFilter) {
  const auto theirs = debians("-L", 20);
  const auto mine = ours({"-L"});
  const auto card = fields_of(line_with(mine, "pci:"));
  EXPECT_EQ(card.front(), fields_of(line_with(theirs, "vendor=8086")).front());
  EXPECT_EQ(card.back(), "pci:vendor=8086,device=56A0,card=0");
  EXPECT_THAT(theirs, HasSubstr(line_with(mine, "renderD") + '\n'));
}

TEST(IntelGpuTopOnXe, N3EachFilterFindsTheCardWhoseVfIsBusy) {
  const StandIn idle{slot_with_7_vfs};
  StandIn card{slot_with_63_vfs};
  card.set_vfs(2);
  card.set_load(2, card.engine("rcs0"), 420);
  for (const std::string& filter :
       {std::string{"drm:/dev/dri/renderD129"}, std::string{"sys:/sys/class/drm/renderD129"},
        std::string{"sriov:card=1"}, "pci:slot=" + card.function_address(1)}) {
    const auto sample = ordered_json::parse(ours({"-Jn2", "-d", filter})).back();
    EXPECT_NEAR(sample.at("engines").at("Render/3D").at("busy").get<double>(), 42, 0.5) << filter;
    EXPECT_EQ(sample.at("frequency").at("actual"), 2000);
    EXPECT_NEAR(sample.at("power").at("GPU").get<double>(), 50, 0.5);
    EXPECT_NEAR(sample.at("power").at("Package").get<double>(), 30, 0.5);
  }
}

TEST(IntelGpuTopOnXe, ASetuidCopyOpensItsOutputWithTheUsersRights) {
  const StandIn card;
  const Installation copy{ZES_TOP};
  std::filesystem::permissions(copy.program(), std::filesystem::perms{04755});
  const TempDir dir;
  std::filesystem::permissions(dir.path(), std::filesystem::perms{01777});
  const auto write_to = [&](const std::string& file) {
    auto command = as_nobody();
    command.insert(command.end(), {copy.program(), "intel_gpu_top", "-n1", "-o", file});
    return run(command);
  };

  const auto roots = dir.write("roots", "kept");
  EXPECT_EQ(write_to(roots).status, 1);
  EXPECT_EQ(read_file(roots), "kept");
  const auto outcome = write_to(dir.path() / "new");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(read_file(dir.path() / "new"), HasSubstr("RCS"));
}

}  // namespace
}  // namespace zes::test::intel_gpu_top
