#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/top_fixture.hpp"
#include "snapshot/snapshot.hpp"

namespace zes::test {

// Ten seconds of a mock card, sampled once a second on a manual clock:
//   the PF               10% of rcs0, all of it by one process
//   VF 1, `formula_vm`   25% of ccs0, and 50% from 3 s
//   VF 2, "transcode"    40% of vcs0, one of two video engines
//   VF 3, nobody's       30% of bcs0; enabled at 4.5 s
// The card is lost from 7.5 s to 8.5 s. So the intervals that end at 5, 8 and 9 s are unknown.
struct Story {
  std::vector<Snapshot> snapshots;   // 11, from 2026-01-01T00:00:00Z
  std::vector<nlohmann::json> live;  // what --json gave for each interval
};

inline constexpr const char* formula_vm = "=SUM(A1),\"x\"";

const Story& story();

class RecordFixture : public TopFixture {
 protected:
  static std::string encoded(const std::vector<Snapshot>& snapshots);
  static std::vector<nlohmann::json> json_lines(const std::string& text);

  // Makes `file`.
  void save(const std::string& text) const { dir.write("night.jsonl", text); }

  const std::string file = dir.path() / "night.jsonl";
};

}  // namespace zes::test
