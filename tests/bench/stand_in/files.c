// The tree's files stand for sysfs and procfs, and say so. A file on a disk could be replaced while
// it is open, and the driver would check for that before each read.

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int fstatfs(int fildes, struct statfs* buf) {
  struct stat status;
  if (syscall(SYS_fstatfs, (long)fildes, buf) != 0 || fstat(fildes, &status) != 0) return -1;
  if (S_ISREG(status.st_mode)) buf->f_type = SYSFS_MAGIC;
  return 0;
}
