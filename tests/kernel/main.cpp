#include <gmock/gmock.h>

#include <cstdio>

#include "kernel/stand_in.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // On a host these tests would unbind real GPUs.
  if (!zes::test::StandIn::loaded()) {
    std::fprintf(stderr, "This program runs only in the guest: tests/kernel/run %s\n", argv[0]);
    return 2;
  }
  zes::test::StandIn::unbind_all();
  return RUN_ALL_TESTS();
}
