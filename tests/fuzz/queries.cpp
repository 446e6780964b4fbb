// The answers to the drivers' query ioctls. The input holds one after the other, each behind a
// byte for its length in units of 8.

#include <drm/i915_drm.h>
#include <drm/xe_drm.h>

#include <algorithm>

#include "backend/sysfs/i915/i915.hpp"
#include "backend/sysfs/xe/xe_query.hpp"
#include "fuzzer.hpp"
#include "unit/sysfs/fake_tree.hpp"

namespace zes::test {
namespace {

class BabblingKernel final : public sysfs::Syscalls {
 public:
  explicit BabblingKernel(std::string_view input) : input_{input} {}

  int perf_event_open(const perf_event_attr&, pid_t, int, int, unsigned long) override {
    return -1;
  }
  ssize_t read(int, void*, std::size_t) override { return -1; }

  int ioctl(int /*fd*/, unsigned long request, void* argument) override {
    if (request == DRM_IOCTL_XE_DEVICE_QUERY) {
      auto& query = *static_cast<drm_xe_device_query*>(argument);
      query.size = answer(query.data, query.size);
    } else {
      const auto items = static_cast<drm_i915_query*>(argument)->items_ptr;
      auto& item = *reinterpret_cast<drm_i915_query_item*>(items);
      item.length = static_cast<int>(answer(item.data_ptr, item.length));
    }
    return 0;
  }

 private:
  // No room asks for the size.
  std::uint32_t answer(std::uintptr_t data, std::size_t room) {
    if (input_.empty()) return 0;
    const auto bytes = input_.substr(1, static_cast<unsigned char>(input_[0]) * std::size_t{8});
    if (room != 0) {
      std::ranges::copy(bytes.substr(0, room), reinterpret_cast<char*>(data));
      input_.remove_prefix(1 + bytes.size());
    }
    return static_cast<std::uint32_t>(bytes.size());
  }

  std::string_view input_;
};

struct OneCard : FakeTree {
  OneCard() { add_card({}); }
};

}  // namespace

void fuzz(std::string_view input) {
  static const OneCard tree;
  static const auto root = sysfs::Dir::root(tree.path().string());
  static const auto card = sysfs::PciFunction::list(root).value().at(0);
  const auto host = [&] { return sysfs::Host{root, std::make_shared<BabblingKernel>(input)}; };

  if (const auto engines = sysfs::query_xe_engines(host(), card)) {
    require(std::ranges::is_sorted(*engines, {}, &sysfs::XeEngine::id), "engines are sorted");
  }
  for (auto* query : {sysfs::query_xe_regions, sysfs::i915_sensor_layout({}).query_regions}) {
    const auto regions = query(host(), card);
    require(regions || !regions.error().reason.empty(), "a failure has a reason");
  }
}

}  // namespace zes::test
