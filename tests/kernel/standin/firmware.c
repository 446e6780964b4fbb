// SPDX-License-Identifier: MIT OR GPL-2.0-only

#include "firmware.h"

#include <linux/cleanup.h>
#include <linux/math64.h>

#define DEFAULT_QUANTUM_MS 16  // what xe's automatic provisioning sets

u64 meter_busy_ns(const struct meter* meter, ktime_t at) {
  return meter->earlier_ns + mul_u64_u32_div(at - meter->since, meter->permille, FULL_LOAD);
}

static void meter_set(struct meter* meter, u32 permille, ktime_t now) {
  *meter = (struct meter){permille, now, meter_busy_ns(meter, now)};
}

static int change_load(struct firmware* firmware, u32 function, u32 engine, u32 permille) {
  struct meter* own = &firmware->functions[function][engine];
  struct meter* device = &firmware->device[engine];
  const u32 others = device->permille - own->permille;
  const ktime_t now = ktime_get();

  if (permille > FULL_LOAD - others) return -ERANGE;
  meter_set(own, permille, now);
  meter_set(device, others + permille, now);
  return 0;
}

void firmware_init(struct firmware* firmware) {
  raw_spin_lock_init(&firmware->lock);
  for (u32 i = 0; i < MAX_FUNCTIONS; i++) firmware->quantum_ms[i] = DEFAULT_QUANTUM_MS;
}

void firmware_set_vfs(struct firmware* firmware, u32 vfs) {
  guard(raw_spinlock_irqsave)(&firmware->lock);

  for (u32 function = vfs + 1; function <= firmware->vfs; function++) {
    for (u32 engine = 0; engine < MAX_ENGINES; engine++) change_load(firmware, function, engine, 0);
  }
  firmware->vfs = vfs;
}

int firmware_set_load(struct firmware* firmware, u32 function, u32 engine, u32 permille) {
  guard(raw_spinlock_irqsave)(&firmware->lock);

  if (function > firmware->vfs) return -ENODEV;
  return change_load(firmware, function, engine, permille);
}

u32 firmware_quantum_ms(struct firmware* firmware, u32 function) {
  guard(raw_spinlock_irqsave)(&firmware->lock);

  return firmware->quantum_ms[function];
}

void firmware_set_quantum_ms(struct firmware* firmware, u32 function, u32 quantum_ms) {
  guard(raw_spinlock_irqsave)(&firmware->lock);

  firmware->quantum_ms[function] = quantum_ms;
}

struct meter firmware_meter(struct firmware* firmware, u32 function, u32 engine) {
  guard(raw_spinlock_irqsave)(&firmware->lock);

  return function == WHOLE_DEVICE ? firmware->device[engine]
                                  : firmware->functions[function][engine];
}

// A function is entitled to its quantum's part of one round, whether or not the others are busy.
u32 firmware_quanta_ratio(struct firmware* firmware, u32 function) {
  guard(raw_spinlock_irqsave)(&firmware->lock);
  u64 round_ms = 0;

  if (function == WHOLE_DEVICE) return FULL_RATIO;
  if (function > firmware->vfs) return 0;
  if (!firmware->quantum_ms[function]) return firmware->unlimited_ratio;
  for (u32 i = 0; i <= firmware->vfs; i++) round_ms += firmware->quantum_ms[i];
  return div64_u64((u64)firmware->quantum_ms[function] * FULL_RATIO, round_ms);
}

void firmware_clear_meter(struct firmware* firmware, u32 function, u32 engine) {
  guard(raw_spinlock_irqsave)(&firmware->lock);
  struct meter* meter = &firmware->functions[function][engine];

  *meter = (struct meter){.permille = meter->permille, .since = ktime_get()};
}
