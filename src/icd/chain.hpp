#pragma once

#include <cstddef>
#include <cstdint>

#include "support/error.hpp"

// pNext chains.
namespace zes::icd {

struct WantedLink {
  std::uint32_t head_type;  // the stype that the caller's struct should have
  std::uint32_t type;
  std::size_t size;
};

Result<void*> find_link(const void* head, WantedLink wanted);

// The first struct of `type` that is chained to `head`, or null. That struct's own pNext is never
// read: the specification's example leaves it uninitialised.
//
// Unless `head` has `head_type`, it may be uninitialised too. Its chain then counts only if it
// leads, through memory that can be read, to a struct that can be written.
template <typename Link, typename Head>
Result<Link*> find_in_chain(const Head& head, decltype(Head::stype) head_type,
                            decltype(Link::stype) type) {
  return find_link(&head, {head_type, type, sizeof(Link)}).map([](void* link) {
    return static_cast<Link*>(link);
  });
}

}  // namespace zes::icd
