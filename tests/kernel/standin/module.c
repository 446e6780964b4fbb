// SPDX-License-Identifier: MIT OR GPL-2.0-only

// A stand-in for Intel's GPU drivers, for the guest of docs/rig.md only. It cannot be unloaded.

#include <linux/module.h>

#include "i915.h"
#include "xe.h"

static int __init standin_init(void) {
  control_init();
  // xe comes first, so it takes every card that is there or appears.
  return pci_register_driver(&xe_pci_driver) ?: pci_register_driver(&i915_pci_driver);
}
module_init(standin_init);

MODULE_DESCRIPTION("Makes QEMU's NVMe controller look like an Intel GPU, for tests");
MODULE_LICENSE("Dual MIT/GPL");
