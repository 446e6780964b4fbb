#pragma once

#include <string>

#include "unit/sysfs/fake_tree.hpp"

// The cards of the hosts on which monitors are measured. Their proc/ is the real one.
namespace zes::bench {

std::string card_address(unsigned card);
unsigned vfio_group(unsigned card, unsigned vf);

// With sensors, profiles, and VFs on vfio-pci.
void add_xe_cards(test::FakeTree& tree, unsigned cards, unsigned vfs);

// One, with seven engines and no VFs, and with all that udev and intel_gpu_top look for.
void add_i915_card(test::FakeTree& tree);

}  // namespace zes::bench
