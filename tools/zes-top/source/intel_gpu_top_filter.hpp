#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/pci_address.hpp"
#include "zes-top/source/intel_gpu_top_gpus.hpp"

namespace zes::top::igt {

// The value of -d. It names a device outright, or counts among the GPUs that fit a description.
struct Filter {
  std::string text;
  std::optional<PciAddress> named;
  bool sriov = false;
  std::optional<std::uint32_t> vendor_id;
  std::optional<std::uint32_t> device_id;
  std::optional<bool> integrated;
  std::uint32_t card = 0;
  std::uint32_t pf = 0;
  std::optional<std::uint32_t> vf;  // from 0, as in virtfn0
};

// A malformed filter is `invalid`.
Result<Filter> parse_filter(std::string_view text);

// Without a filter, the first discrete GPU or else the first. `gpus` is not empty.
Result<PciAddress> choose_gpu(std::span<const Gpu> gpus, const std::optional<Filter>& filter);

}  // namespace zes::top::igt
