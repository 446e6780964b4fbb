#pragma once

#include <gtest/gtest.h>

#include "backend/sysfs/sysfs_backend.hpp"
#include "unit/sysfs/fake_kernel.hpp"
#include "unit/sysfs/fake_tree.hpp"

namespace zes::test {

// Whether `error` has that cause, and `text` in its reason or remedy.
inline testing::AssertionResult says(const Error& error, Cause cause, std::string_view text) {
  const auto told = describe(error);
  if (error.cause == cause && told.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "cause " << static_cast<int>(error.cause) << ": " << told;
}

template <typename T>
testing::AssertionResult fails(const Result<T>& result, Cause cause, std::string_view text) {
  if (result) return testing::AssertionFailure() << "it succeeded";
  return says(result.error(), cause, text);
}

// The real backend on a machine that starts out empty.
struct Machine : testing::Test {
  void plug(const FakeCard& spec) {
    tree.add_card(spec);
    kernel->cards.push_back(spec);
  }

  Scan scan() const { return backend->scan().value(); }

  // The first card, as the layer above has it before a read.
  std::shared_ptr<Card> checked_card() const {
    auto card = scan().cards.at(0);
    EXPECT_TRUE(card->check_binding());
    return card;
  }

  std::shared_ptr<Card> start(const FakeCard& spec, unsigned vfs = 0) {
    plug(spec);
    tree.set_vfs(spec, vfs);
    return checked_card();
  }

  FakeCard b60;
  FakeTree tree;
  RawCounters raw;
  std::shared_ptr<FakeKernel> kernel = std::make_shared<FakeKernel>();
  std::unique_ptr<Backend> backend =
      sysfs::open_backend_with({.root = tree.path()}, kernel).value();
};

}  // namespace zes::test
