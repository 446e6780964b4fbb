#pragma once

#include <fmt/core.h>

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
