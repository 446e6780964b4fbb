// A preload that prints "allocations COUNT" when the program exits.

#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

// glibc's own names for its allocator, which operator new ends in too.
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t nmemb, size_t size);
void* __libc_realloc(void* ptr, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

static atomic_ulong allocations;

static void* counted(void* block) {
  ++allocations;
  return block;
}

void* malloc(size_t size) { return counted(__libc_malloc(size)); }
void* calloc(size_t nmemb, size_t size) { return counted(__libc_calloc(nmemb, size)); }
void* realloc(void* ptr, size_t size) { return counted(__libc_realloc(ptr, size)); }
void* aligned_alloc(size_t alignment, size_t size) {
  return counted(__libc_memalign(alignment, size));
}

// For a program that is linked with this file.
unsigned long allocations_so_far(void) { return allocations; }

__attribute__((destructor)) static void report(void) { printf("allocations %lu\n", allocations); }
