// SPDX-License-Identifier: MIT OR GPL-2.0-only

// Binding and SR-IOV. sriov_numvfs, virtfnN and physfn are the PCI core's own.

#include "xe.h"

static int xe_probe(struct pci_dev* pci, const struct pci_device_id* id) {
  card_disguise(pci);
  if (pci->is_virtfn) return -ENODEV;

  struct xe_device* xe = xe_device_create(pci);
  if (IS_ERR(xe)) return PTR_ERR(xe);

  struct card* card = &xe->card;
  pci_set_drvdata(pci, card);

  const int error = card_init(card, pci) ?: xe_gts_add(xe) ?: xe_query_add(xe) ?: xe_sysfs_add(card);
  return error ?: xe_hwmon_add(card) ?: xe_counters_add(xe) ?: power_add(card);
}

// In xe's order: functions are counted from after the VFs appear until before they go.
static int xe_configure_sriov(struct pci_dev* pci, int vfs) {
  struct xe_device* xe = container_of(pci_get_drvdata(pci), struct xe_device, card);

  if (!vfs) {
    xe_counters_set_vfs(xe, 0);
    card_disable_vfs(&xe->card);
    return 0;
  }

  const int error = card_enable_vfs(&xe->card, vfs);
  if (error) return error;
  xe_counters_set_vfs(xe, vfs);
  return vfs;
}

static void xe_remove(struct pci_dev* pci) {
  power_remove(pci_get_drvdata(pci));
  xe_configure_sriov(pci, 0);
}

struct pci_driver xe_pci_driver = {
    .name = "xe",
    .id_table = card_ids,
    .probe = xe_probe,
    .remove = xe_remove,
    .driver.pm = &power_operations,
    .sriov_configure = xe_configure_sriov,
};
