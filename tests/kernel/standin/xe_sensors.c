// SPDX-License-Identifier: MIT OR GPL-2.0-only

// xe's sensors: freq0 with its throttle folder under each GT, and hwmon. As in xe, reading any but
// rp0_freq and rpn_freq wakes the card.

#include <linux/hwmon-sysfs.h>
#include <linux/hwmon.h>

#include "xe.h"

struct clock_file {
  struct kobj_attribute attribute;
  bool wakes;
  u32 idle;
  u32 loaded;  // while any engine of the card is
};

static ssize_t clock_show(struct kobject* kobject, struct kobj_attribute* attribute, char* page) {
  const struct clock_file* file = container_of(attribute, struct clock_file, attribute);
  // freq0 lies in gtG, in tileT, in the device.
  struct card* card = dev_get_drvdata(kobj_to_dev(kobject->parent->parent->parent));

  if (file->wakes) power_touch(card);
  return sysfs_emit(page, "%u\n", card->power.working ? file->loaded : file->idle);
}

#define CLOCK_FILE(name, ...) \
  (&(struct clock_file){__ATTR(name, 0444, clock_show, NULL), __VA_ARGS__}.attribute.attr)

// clang-format off
static struct attribute* clock_files[] = {
    CLOCK_FILE(act_freq, true, 0, 2000),
    CLOCK_FILE(cur_freq, true, 400, 2400),
    CLOCK_FILE(rpe_freq, true, 900, 900),
    CLOCK_FILE(rp0_freq, false, 2400, 2400),
    CLOCK_FILE(rpn_freq, false, 400, 400),
    NULL,
};

static struct attribute* throttle_files[] = {
    CLOCK_FILE(status, true, 0, 1),
    CLOCK_FILE(reason_pl1, true, 0, 1),
    CLOCK_FILE(reason_pl2, true, 0, 0),
    CLOCK_FILE(reason_pl4, true, 0, 0),
    CLOCK_FILE(reason_thermal, true, 0, 0),
    CLOCK_FILE(reason_prochot, true, 0, 1),
    CLOCK_FILE(reason_ratl, true, 0, 0),
    CLOCK_FILE(reason_vr_thermalert, true, 0, 0),
    CLOCK_FILE(reason_vr_tdc, true, 0, 0),
    NULL,
};
// clang-format on

static const struct attribute_group clock_group = {.attrs = clock_files};
static const struct attribute_group throttle_group = {.name = "throttle", .attrs = throttle_files};
static const struct attribute_group* clock_groups[] = {&clock_group, &throttle_group, NULL};

static void clock_remove(void* kobject) { kobject_put(kobject); }

int xe_clock_add(struct card* card, struct kobject* gt) {
  if (IS_ERR(gt)) return PTR_ERR(gt);

  struct kobject* clock = kobject_create_and_add("freq0", gt);
  if (!clock) return -ENOMEM;
  return devm_add_action_or_reset(&card->pci->dev, clock_remove, clock)
             ?: sysfs_create_groups(clock, clock_groups);
}

// The attribute's index is a steady power in watts, which are microjoules a microsecond.
static ssize_t energy_show(struct device* device, struct device_attribute* attribute, char* page) {
  power_touch(dev_get_drvdata(device));
  return sysfs_emit(page, "%lld\n",
                    ktime_to_us(ktime_get()) * to_sensor_dev_attr(attribute)->index);
}

// The attribute's index is the value.
static ssize_t temp_show(struct device* device, struct device_attribute* attribute, char* page) {
  power_touch(dev_get_drvdata(device));
  return sysfs_emit(page, "%d\n", to_sensor_dev_attr(attribute)->index);
}

static SENSOR_DEVICE_ATTR_RO(energy1_input, energy, 50);
static SENSOR_DEVICE_ATTR_RO(energy2_input, energy, 30);
static SENSOR_DEVICE_ATTR_RO(temp2_input, temp, 45000);
static SENSOR_DEVICE_ATTR_RO(temp3_input, temp, 52500);

static struct attribute* hwmon_attrs[] = {
    &sensor_dev_attr_energy1_input.dev_attr.attr,
    &sensor_dev_attr_energy2_input.dev_attr.attr,
    &sensor_dev_attr_temp2_input.dev_attr.attr,
    &sensor_dev_attr_temp3_input.dev_attr.attr,
    NULL,
};
ATTRIBUTE_GROUPS(hwmon);

int xe_hwmon_add(struct card* card) {
  return PTR_ERR_OR_ZERO(
      devm_hwmon_device_register_with_groups(&card->pci->dev, "xe", card, hwmon_groups));
}
