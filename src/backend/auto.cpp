#include <atomic>
#include <filesystem>

#include "backend/choice.hpp"
#include "backend/relay/relay_backend.hpp"
#include "backend/sysfs/perf/perf_rights.hpp"
#include "backend/sysfs/sysfs_backend.hpp"

namespace zes {
namespace {

// A publisher keeps a descriptor on what it publishes, and must not read that back.
bool is_published_by_this_process(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto real_path = fs::canonical(path, ignored);
  for (const auto& entry : fs::directory_iterator{"/proc/self/fd", ignored}) {
    if (fs::read_symlink(entry, ignored) == real_path) return true;
  }
  return false;
}

// Scans look for a relay, so that it does not matter what starts first; less often while the kernel
// shows cards. Once there is one it stays, and its outages show as such.
class AutoBackend final : public Backend {
 public:
  AutoBackend(const BackendSettings& settings, std::shared_ptr<sysfs::Syscalls> syscalls,
              std::shared_ptr<Backend> kernel)
      : root_{sysfs::Dir::root(settings.root)},
        syscalls_{std::move(syscalls)},
        kernel_{std::move(kernel)} {
    look_for_relay();
  }

  std::string_view name() const override { return chosen_.load()->name(); }
  bool simulated() const override { return chosen_.load()->simulated(); }
  bool second_hand() const override { return chosen_.load()->second_hand(); }

  Result<Scan> scan() override {
    const auto now = Clock::now();
    const bool looks = !relay_ && now >= look_due_;
    if (looks) look_for_relay();
    auto found = chosen_.load()->scan();
    if (looks && found && !found->cards.empty()) look_due_ = now + std::chrono::seconds{5};
    return found;
  }

 private:
  void look_for_relay() {
    relay_ = relay::find_ports(root_).empty() ? open_host_service()
                                              : relay::make_guest_backend(root_, kernel_);
    if (relay_) chosen_ = relay_.get();
  }

  // Null unless this process needs it, and it has cards to show.
  std::unique_ptr<Backend> open_host_service() {
    if (may_count_.value_or(false) || !root_.has(sysfs::host_service_file)) return nullptr;
    if (!may_count_) may_count_ = sysfs::may_use_perf(*syscalls_);
    const auto path = root_.path(sysfs::host_service_file);
    if (*may_count_ || is_published_by_this_process(path)) return nullptr;
    auto service = relay::make_backend(path);
    return service->scan().value_or(Scan{}).cards.empty() ? nullptr : std::move(service);
  }

  const sysfs::Dir root_;
  const std::shared_ptr<sysfs::Syscalls> syscalls_;
  const std::shared_ptr<Backend> kernel_;
  std::unique_ptr<Backend> relay_;
  std::atomic<Backend*> chosen_ = kernel_.get();
  std::optional<bool> may_count_;
  Time look_due_ = Time::min();
};

}  // namespace

Result<std::unique_ptr<Backend>> open_auto_backend(const BackendSettings& settings) {
  return open_auto_backend_with(settings, sysfs::libc_syscalls());
}

Result<std::unique_ptr<Backend>> open_auto_backend_with(
    const BackendSettings& settings, const std::shared_ptr<sysfs::Syscalls>& syscalls) {
  return sysfs::open_backend_with(settings, syscalls)
      .map([&](std::unique_ptr<Backend>&& kernel) -> std::unique_ptr<Backend> {
        return std::make_unique<AutoBackend>(settings, syscalls, std::move(kernel));
      });
}

}  // namespace zes
