// xe's PMU. Each of its events becomes a cpu-clock event, so that opening and reading it is real
// work for the kernel, and the same work for any driver. STAND_IN_VFS is the number of enabled VFs.

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// From nanoseconds to ticks: every function then uses 1.27% of every engine, and is entitled to as
// much, so that 64 of them fit.
enum { NANOSECONDS_TO_TICKS_SHIFT = 12 };

enum { MOST_DESCRIPTORS = 1 << 16 };

// For each descriptor, how many words of a group read come before the values. 0: not a counter.
static uint8_t header_words[MOST_DESCRIPTORS];
static uint64_t enabled_vfs;

static long (*next_syscall)(long, ...);
static ssize_t (*next_read)(int, void*, size_t);
static int (*next_close)(int);

// On first use, since another library's constructor may call before ours would run.
static void set_up(void) {
  if (next_close) return;
  const char* vfs = getenv("STAND_IN_VFS");
  enabled_vfs = vfs ? strtoull(vfs, NULL, 10) : 0;
  *(void**)&next_syscall = dlsym(RTLD_NEXT, "syscall");
  *(void**)&next_read = dlsym(RTLD_NEXT, "read");
  *(void**)&next_close = dlsym(RTLD_NEXT, "close");
}

static int is_tracked(long fd) { return fd >= 0 && fd < MOST_DESCRIPTORS; }

static long open_counter(struct perf_event_attr attr, long group, long flags) {
  // As in xe, a function past the enabled VFs opens, and stands still.
  const uint64_t function = (attr.config >> 44) & UINT16_MAX;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = function <= enabled_vfs ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;

  // xe's counters can be read from any CPU at one cost, these only from their own: pin the program.
  const long fd = next_syscall(SYS_perf_event_open, &attr, -1L, (long)sched_getcpu(), group, flags);
  if (is_tracked(fd) && (attr.read_format & PERF_FORMAT_GROUP)) {
    const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    header_words[fd] = (uint8_t)(1 + __builtin_popcountll(attr.read_format & times));
  }
  return fd;
}

long syscall(long sysno, ...) {
  long words[6];
  va_list arguments;
  va_start(arguments, sysno);
  for (int i = 0; i < 6; ++i) words[i] = va_arg(arguments, long);
  va_end(arguments);

  set_up();
  const struct perf_event_attr* attr = (void*)words[0];
  if (sysno == SYS_perf_event_open && attr->type >= PERF_TYPE_MAX) {
    return open_counter(*attr, words[3], words[4]);
  }
  return next_syscall(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

ssize_t read(int fd, void* buf, size_t nbytes) {
  set_up();
  const ssize_t bytes = next_read(fd, buf, nbytes);
  if (bytes > 0 && is_tracked(fd) && header_words[fd] != 0) {
    uint64_t* words = buf;
    for (size_t i = header_words[fd]; i < bytes / sizeof *words; ++i) {
      words[i] >>= NANOSECONDS_TO_TICKS_SHIFT;
    }
  }
  return bytes;
}

// What _FORTIFY_SOURCE makes of a read into a buffer of known size.
ssize_t __read_chk(int fd, void* buf, size_t nbytes, size_t buflen) {
  if (nbytes > buflen) abort();
  return read(fd, buf, nbytes);
}

int close(int fd) {
  set_up();
  if (is_tracked(fd)) header_words[fd] = 0;
  return next_close(fd);
}
