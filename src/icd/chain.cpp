#include "icd/chain.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace zes::icd {
namespace {

constexpr int max_links = 64;
constexpr std::uintptr_t smallest_page = 4096;

// How every struct starts. The type is a number, since it may lie outside the enum's range.
struct [[gnu::may_alias]] LinkStart {
  std::uint32_t type;
  void* next;
};

// A stray pointer may lead into memory that a sanitizer watches.
[[gnu::no_sanitize("address", "thread")]] LinkStart start_of(const void* link) {
  const auto* start = static_cast<const LinkStart*>(link);
  return {start->type, start->next};
}

// The kernel tries the word for us, and answers EFAULT where we would crash. futex needs no
// descriptor, and no sandbox can refuse it, since the C library's own locks use it.
bool futex_reaches(const void* word, int operation, const void* second_word, int argument) {
  const int callers_errno = errno;
  const bool reached =
      ::syscall(SYS_futex, word, operation, 0, 0L, second_word, argument) >= 0 || errno == EAGAIN;
  errno = callers_errno;
  return reached;
}

// Compares the word, and moves no waiter.
bool can_read(const void* word) {
  const std::uint32_t unused = 0;
  return futex_reaches(word, FUTEX_CMP_REQUEUE_PRIVATE, &unused, 0);
}

// Adds 0 to the word, atomically.
bool can_write(const void* word) {
  const std::uint32_t unused = 0;
  return futex_reaches(&unused, FUTEX_WAKE_OP_PRIVATE, word,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, -1));
}

// Tries one word on each page of a struct, which has two at most.
bool whole_struct(bool (*allows)(const void*), const void* start, std::size_t size) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const auto left_on_page = smallest_page - address % smallest_page;
  return address % alignof(LinkStart) == 0 && allows(start) &&
         (size <= left_on_page || allows(static_cast<const char*>(start) + left_on_page));
}

void* find_in_doubtful_chain(const void* head, WantedLink wanted) {
  void* link = start_of(head).next;
  for (int links = 0; links < max_links && link != nullptr && link != head; ++links) {
    if (!whole_struct(can_read, link, sizeof(LinkStart))) break;
    const auto [type, next] = start_of(link);
    if (type == wanted.type) return whole_struct(can_write, link, wanted.size) ? link : nullptr;
    link = next;
  }
  return nullptr;
}

}  // namespace

Result<void*> find_link(const void* head, WantedLink wanted) {
  auto [head_type, link] = start_of(head);
  if (link == nullptr) return link;
  if (head_type != wanted.head_type) return find_in_doubtful_chain(head, wanted);

  for (int links = 0; link != nullptr; ++links) {
    if (links == max_links) return fail(Cause::invalid, "a pNext chain has more than 64 links");
    const auto* start = static_cast<const LinkStart*>(link);
    if (start->type == wanted.type) break;
    link = start->next;
  }
  return link;
}

}  // namespace zes::icd
