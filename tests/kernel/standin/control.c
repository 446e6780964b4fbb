// SPDX-License-Identifier: MIT OR GPL-2.0-only

// The files under /sys/kernel/debug/standin/ADDRESS/: controls that no real driver has.

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "card.h"

static struct dentry* root;

// Each write is one "FUNCTION TILE ENGINE PERMILLE", such as "2 0 ccs0 400".
static ssize_t load_write(struct file* file, const char __user* text, size_t size, loff_t* offset) {
  struct card* card = file->private_data;
  char line[64] = {};
  char name[16];
  char excess;
  u32 function, tile, permille;

  if (size >= sizeof(line)) return -EINVAL;
  if (copy_from_user(line, text, size)) return -EFAULT;
  if (sscanf(line, "%u %u %15s %u %c", &function, &tile, name, &permille, &excess) != 4) {
    return -EINVAL;
  }

  const int engine = layout_find_named_engine(card->layout, tile, name);
  if (engine < 0) return engine;

  const int error = firmware_set_load(&card->firmware, function, engine, permille);
  power_follow_work(card);
  return error ?: (ssize_t)size;
}

static const struct file_operations load_operations = {
    .owner = THIS_MODULE,
    .open = simple_open,
    .write = load_write,
};

void control_count_read(struct card* card, u32 engine, u32 function, struct perf_event* event) {
  struct tally* tally = &card->tallies[engine][function];

  tally->reads++;
  tally->group_reads += event == event->group_leader;
  tally->group = event->group_leader->id;
}

// "ENGINE FUNCTION READS GROUP_READS GROUP" for all that were read.
static int reads_show(struct seq_file* file, void* unused) {
  const struct card* card = file->private;

  for (u32 engine = 0; engine < MAX_ENGINES; engine++) {
    for (u32 function = 0; function < MAX_FUNCTIONS; function++) {
      const struct tally* tally = &card->tallies[engine][function];

      if (!tally->reads) continue;
      seq_printf(file, "%u %u %u %u %llu\n", engine, function, tally->reads, tally->group_reads,
                 tally->group);
    }
  }
  return 0;
}

// Any write starts the count anew.
static ssize_t reads_write(struct file* file, const char __user* text, size_t size,
                           loff_t* offset) {
  struct card* card = file_inode(file)->i_private;

  memset(card->tallies, 0, sizeof(card->tallies));
  return size;
}

DEFINE_SHOW_STORE_ATTRIBUTE(reads);

static void control_remove(void* folder) { debugfs_remove(folder); }

void control_init(void) { root = debugfs_create_dir(KBUILD_MODNAME, NULL); }

int control_add(struct card* card) {
  struct dentry* folder = debugfs_create_dir(pci_name(card->pci), root);

  if (IS_ERR(folder)) return PTR_ERR(folder);
  card->controls = folder;
  debugfs_create_file("load", 0200, folder, card, &load_operations);
  debugfs_create_file("reads", 0600, folder, card, &reads_fops);
  debugfs_create_u16("unlimited_ratio", 0600, folder, &card->firmware.unlimited_ratio);
  debugfs_create_bool("hold_vfs", 0600, folder, &card->hold_vfs);
  debugfs_create_u32("wakeups", 0400, folder, &card->power.wakeups);
  return devm_add_action_or_reset(&card->pci->dev, control_remove, folder);
}
