#pragma once

#include <thread>

#include <fmt/core.h>

#include "backend/sysfs/perf/rate_gauge.hpp"
#include "support/wait.hpp"
#include "unit/sysfs/fake_xe_firmware.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {

// A machine whose one card has firmware behind its counters.
struct XeMachine : Machine {
  XeMachine() { backend = sysfs::open_backend_with({.root = tree.path()}, firmware).value(); }

  void start_with(unsigned vfs) {
    firmware->vfs = vfs;
    card = start(b60, vfs);
  }

  void change_vfs(unsigned vfs) {
    firmware->vfs = vfs;
    tree.set_vfs(b60, vfs);
  }

  // Reads until the check of the tick rate has had its window, and a sharp one.
  void read_on() {
    for (int read = 0; read < 5; ++read) {
      ASSERT_TRUE(card->read(raw));
      std::this_thread::sleep_for(sysfs::least_rate_window);
    }
  }

  // The check of the tick rate holds more until it has had a sharp window.
  void expect_to_settle_at(std::size_t descriptors) {
    EXPECT_NO_THROW(
        wait_until([&] { return card->read(raw) && open_descriptors() == descriptors; }));
  }

  std::string profile_file(unsigned function, std::string_view name) const {
    const auto owner = function == 0 ? "pf" : fmt::format("vf{}", function);
    return fmt::format("{}/sriov_admin/{}/profile/{}", b60.dir(), owner, name);
  }

  void set_quanta(unsigned quantum_ms) {
    for (unsigned function = 0; function <= firmware->vfs; ++function) {
      tree.write(profile_file(function, "exec_quantum_ms"), fmt::format("{}\n", quantum_ms));
    }
  }

  std::shared_ptr<FakeXeFirmware> firmware = std::make_shared<FakeXeFirmware>(kernel);
  std::shared_ptr<Card> card;
};

}  // namespace zes::test
