#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace zes {

// A list that any thread may search and add to without a lock. Its items never move or leave.
template <typename T>
class GrowingList {
 public:
  GrowingList() = default;
  GrowingList(const GrowingList&) = delete;
  GrowingList& operator=(const GrowingList&) = delete;
  ~GrowingList() {
    for (const Node* node = newest_; node != nullptr;) delete std::exchange(node, node->older);
  }

  bool empty() const { return newest_ == nullptr; }

  // Newest first.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Node* node = newest_; node != nullptr; node = node->older) visit(node->item);
  }

  // The newest item that matches, or null.
  template <typename Match>
  const T* find(Match matches) const {
    return find_from(newest_, matches);
  }

  // Adds what `make` gives if nothing matches. Threads that race may each call it, but all get the
  // same item.
  template <typename Match, typename Make>
  const T& find_or_add(Match matches, Make make) {
    const Node* newest = newest_;
    std::unique_ptr<Node> made;
    do {
      if (const T* found = find_from(newest, matches)) return *found;
      if (!made) made = std::make_unique<Node>(Node{make(), nullptr});
      made->older = newest;
    } while (!newest_.compare_exchange_weak(newest, made.get()));
    return made.release()->item;
  }

  void add(T item) {
    find_or_add([](const T& /*known*/) { return false; }, [&] { return std::move(item); });
  }

 private:
  struct Node {
    T item;
    const Node* older;
  };

  template <typename Match>
  static const T* find_from(const Node* node, Match matches) {
    while (node != nullptr && !matches(node->item)) node = node->older;
    return node != nullptr ? &node->item : nullptr;
  }

  std::atomic<const Node*> newest_{nullptr};
};

}  // namespace zes
