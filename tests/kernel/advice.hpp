#pragma once

#include <gmock/gmock.h>

#include "support/process.hpp"

namespace zes::test {

// VF 1 must hold an engine with a quantum of 100 ms, and starve another function.
inline void expect_advice_to_run_as_printed() {
  const auto outcome = run({"sh", "-ec", R"(
    "$0" advise -d 0 | grep '^  echo' >/tmp/commands
    head -n 1 /tmp/commands | sh -e
    "$0" list -d 0 | grep 'VF 1'
    "$0" advise -d 0
    tail -n 1 /tmp/commands | sh -e
    "$0" list -d 0 | grep 'VF 1')",
                            ZES_TOP});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("quantum 16 ms.*Nothing to improve.*quantum 100 ms"));
}

}  // namespace zes::test
