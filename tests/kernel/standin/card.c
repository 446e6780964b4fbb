// SPDX-License-Identifier: MIT OR GPL-2.0-only

#include "card.h"

#include <linux/delay.h>

#define QEMU_NVME 0x0010
#define ARC_PRO_B60 0xe211

const struct pci_device_id card_ids[] = {
    {PCI_DEVICE(PCI_VENDOR_ID_REDHAT, QEMU_NVME)},
    {PCI_DEVICE(PCI_VENDOR_ID_INTEL, QEMU_NVME)},  // a new VF inherits only its PF's vendor
    {PCI_DEVICE(PCI_VENDOR_ID_INTEL, ARC_PRO_B60)},
    {},
};

void card_disguise(struct pci_dev* pci) {
  pci->vendor = PCI_VENDOR_ID_INTEL;
  pci->device = ARC_PRO_B60;
  // vfio-pci refuses a VGA device that the arbiter did not see appear.
  pci->class = (pci->is_virtfn ? PCI_CLASS_DISPLAY_OTHER : PCI_CLASS_DISPLAY_VGA) << 8;
}

int card_init(struct card* card, struct pci_dev* pci) {
  if (pci_sriov_get_totalvfs(pci) >= MAX_FUNCTIONS) return -E2BIG;
  card->pci = pci;
  card->layout = layout_chosen();
  firmware_init(&card->firmware);
  return pcim_enable_device(pci) ?: control_add(card);
}

int card_enable_vfs(struct card* card, u32 count) {
  const int error = pci_enable_sriov(card->pci, count);

  if (!error) firmware_set_vfs(&card->firmware, count);
  power_follow_work(card);
  while (READ_ONCE(card->hold_vfs)) msleep(20);
  return error;
}

void card_disable_vfs(struct card* card) {
  firmware_set_vfs(&card->firmware, 0);
  pci_disable_sriov(card->pci);
  power_follow_work(card);
}

// Linux 6.12 frees these two while open events still use them, and crashes when one is closed.
// So they are hidden from it, and last as long as the card.
void card_unregister_pmu(struct pmu* pmu) {
  struct perf_cpu_pmu_context __percpu* contexts = xchg(&pmu->cpu_pmu_context, NULL);
  int __percpu* disable_count = xchg(&pmu->pmu_disable_count, NULL);

  perf_pmu_unregister(pmu);
  pmu->cpu_pmu_context = contexts;
  pmu->pmu_disable_count = disable_count;
}
