#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/temp_dir.hpp"

namespace zes::test {

struct FakeGt {
  std::uint16_t id = 0;
  std::uint16_t tile = 0;
  std::uint32_t clock_hz = 19'200'000;
};

// As xe numbers it: classes are 0 rcs, 1 bcs, 2 vcs, 3 vecs and 4 ccs, and instances count per GT.
struct FakeEngine {
  std::uint16_t gt = 0;
  std::uint16_t engine_class = 0;
  std::uint16_t instance = 0;
};

// By default an Arc Pro B60: rcs0, bcs0 and ccs0 on one GT, and vcs0 and vcs1 on a second.
struct FakeCard {
  std::string address = "0000:03:00.0";
  unsigned index = 0;  // sets its render node and its PMU's type apart from other cards'
  std::vector<FakeGt> gts{{.id = 0}, {.id = 1, .clock_hz = 38'400'000}};
  std::vector<FakeEngine> engines{{0, 0, 0}, {0, 1, 0}, {0, 4, 0}, {1, 2, 0}, {1, 2, 1}};

  // Paths in the tree.
  std::string dir() const;
  std::string pmu_dir() const;
  std::string render_node() const;

  std::uint32_t pmu_type() const { return 20 + index; }
  std::string vf_address(unsigned vf) const;
};

// The sys/ and dev/ of a machine, for ZES_SHIM_ROOT.
class FakeTree : public TempDir {
 public:
  // Any PCI function. An empty driver is none.
  void add_function(const std::string& address, unsigned vendor, unsigned class_code,
                    std::string_view driver);
  void set_driver(const std::string& address, std::string_view driver);

  // A card that is bound to xe and has no VFs enabled.
  void add_card(const FakeCard& card);
  void bind(const FakeCard& card);
  void unbind(const FakeCard& card);

  // Goes through 0, as the kernel demands.
  void set_vfs(const FakeCard& card, unsigned count, std::string_view driver = "vfio-pci");

 private:
  // Removes a link but keeps its inode in use, since sysfs never hands out a number twice.
  bool retire(const std::string& link);

  unsigned retired_ = 0;
};

}  // namespace zes::test
