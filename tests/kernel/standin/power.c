// SPDX-License-Identifier: MIT OR GPL-2.0-only

#include <linux/pm_runtime.h>

#include "card.h"

#define AUTOSUSPEND_DELAY_MS 1000

// With its state saved here, the PCI core leaves the emulated device in D0.
static int card_suspend(struct device* device) { return pci_save_state(to_pci_dev(device)); }

static int card_resume(struct device* device) {
  struct card* card = dev_get_drvdata(device);

  card->power.wakeups++;
  return 0;
}

const struct dev_pm_ops power_operations = {
    .runtime_suspend = card_suspend,
    .runtime_resume = card_resume,
};

void power_get(struct card* card) { pm_runtime_get_sync(&card->pci->dev); }

void power_put(struct card* card) {
  pm_runtime_mark_last_busy(&card->pci->dev);
  pm_runtime_put_autosuspend(&card->pci->dev);
}

void power_touch(struct card* card) {
  power_get(card);
  power_put(card);
}

int power_add(struct card* card) {
  card->power.managed = true;
  pm_runtime_set_autosuspend_delay(&card->pci->dev, AUTOSUSPEND_DELAY_MS);
  pm_runtime_use_autosuspend(&card->pci->dev);
  power_put(card);  // the reference that the PCI core took for the probe
  return 0;
}

void power_remove(struct card* card) {
  if (!card->power.working) power_get(card);  // for the PCI core to drop
  card->power.managed = false;
  pm_runtime_forbid(&card->pci->dev);
  pm_runtime_dont_use_autosuspend(&card->pci->dev);
}

void power_follow_work(struct card* card) {
  bool working = READ_ONCE(card->firmware.vfs) > 0;

  for (u32 engine = 0; engine < MAX_ENGINES; engine++) {
    working |= READ_ONCE(card->firmware.device[engine].permille) > 0;
  }
  if (!card->power.managed || working == card->power.working) return;
  card->power.working = working;
  if (working) {
    power_get(card);
  } else {
    power_put(card);
  }
}
