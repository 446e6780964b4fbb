#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <gtest/gtest.h>
#include <level_zero/zes_api.h>

namespace zes::test {

// As a pointer, bytes of this value crash whoever follows them.
inline constexpr unsigned char poison = 0xa5;

template <typename T>
bool untouched(const T& value) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  return std::all_of(bytes, reinterpret_cast<const unsigned char*>(&value + 1),
                     [](unsigned char byte) { return byte == poison; });
}

// Poisoned storage for a struct or an array. It fails the test if its surroundings were written.
template <typename T>
class Guarded {
 public:
  // Zeros follow the last canary: the validation layer runs strlen on names, filled or not.
  explicit Guarded(std::size_t count = 1) : storage_(count + 3) {
    std::fill(reinterpret_cast<unsigned char*>(storage_.data()),
              reinterpret_cast<unsigned char*>(&storage_.back()), poison);
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded() {
    EXPECT_TRUE(untouched(storage_.front())) << "written before the start";
    EXPECT_TRUE(untouched(storage_[storage_.size() - 2])) << "written past the end";
  }

  T* get() { return &storage_[1]; }
  T* operator->() { return get(); }
  T& operator*() { return *get(); }
  T& operator[](std::size_t index) { return get()[index]; }

 private:
  std::vector<T> storage_;
};

// A guarded struct that starts with stype and pNext. It fails the test if either was written.
template <typename T>
class Chained : public Guarded<T> {
 public:
  explicit Chained(std::uint32_t stype, void* next = nullptr) : stype_{stype}, next_{next} {
    std::memcpy(&this->get()->stype, &stype, sizeof stype);
    this->get()->pNext = next;
  }
  ~Chained() {
    EXPECT_EQ(std::memcmp(&this->get()->stype, &stype_, sizeof stype_), 0) << "stype written";
    EXPECT_EQ(this->get()->pNext, next_) << "pNext written";
  }

 private:
  std::uint32_t stype_;
  void* next_;
};

// A guarded struct of shim.h.
template <typename T>
struct Sized : Guarded<T> {
  explicit Sized(std::uint32_t size = sizeof(T)) { this->get()->size = size; }
};

inline void* wild_pointer() { return *Guarded<void*>{}; }

}  // namespace zes::test
