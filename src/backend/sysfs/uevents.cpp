#include "backend/sysfs/uevents.hpp"

#include <linux/magic.h>
#include <linux/netlink.h>
#include <linux/nsfs.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace zes::sysfs {

// A program that looks once and ends needs no queue.
void PciUevents::listen(Time now) {
  const std::scoped_lock lock{mutex_};
  first_asked_ = first_asked_.value_or(now);
  if (queue_ || is_refused_ || now - *first_asked_ < std::chrono::milliseconds{50}) return;
  struct statfs status {};
  is_tree_ = ::statfs(root_.path("sys").c_str(), &status) != 0 || status.f_type != SYSFS_MAGIC;
  queue_ = OwnFd{is_tree_ ? UniqueFd{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)} : open_socket()};
  is_refused_ = !queue_;
  hears_all_ = false;
}

PciEpoch PciUevents::epoch(Time now) {
  const std::scoped_lock lock{mutex_};
  if (!queue_) return std::nullopt;

  const bool has_news = drain() || !hears_all_;
  if (has_news) hears_all_ = !is_tree_ || watch_tree();
  if (has_news || now >= round_due_) {
    ++epoch_;
    round_due_ = now + std::chrono::minutes{1};
  }
  return hears_all_ ? PciEpoch{epoch_} : std::nullopt;
}

// Whether any event was of PCI, or may have been: ENOBUFS tells that some were dropped.
bool PciUevents::drain() const {
  std::array<char, 4096> message;
  for (bool has_news = false;;) {
    // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the queue does not block.
    const auto bytes = ::read(queue_.get(), message.data(), message.size());
    if (bytes <= 0) return has_news || bytes == 0 || errno != EAGAIN;
    const std::string_view text{message.data(), static_cast<std::size_t>(bytes)};
    has_news |= is_tree_ || text.find("SUBSYSTEM=pci") != std::string_view::npos;
  }
}

// The kernel tells only the network namespaces that the first user namespace owns.
UniqueFd PciUevents::open_socket() const {
  constexpr ino_t first_user_namespace = 0xeffffffd;  // PROC_USER_INIT_INO
  constexpr unsigned kernel_group = 1;
  const auto network = root_.open("proc/self/ns/net");
  const UniqueFd owner{network ? ::ioctl(network->get(), NS_GET_USERNS) : -1};
  struct stat status {};
  if (!owner || ::fstat(owner.get(), &status) != 0 || status.st_ino != first_user_namespace)
    return {};
  UniqueFd fd{
      ::socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT)};
  const sockaddr_nl address{.nl_family = AF_NETLINK, .nl_groups = kernel_group};
  if (fd && ::bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return fd;
  return {};
}

// The list of functions, and the folder of each.
bool PciUevents::watch_tree() const {
  const auto devices = root_ / "sys/bus/pci/devices";
  const auto watch = [&](std::string_view name) {
    constexpr std::uint32_t changes =
        IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_MODIFY | IN_ATTRIB;
    return ::inotify_add_watch(queue_.get(), devices.path(name).c_str(), changes) >= 0;
  };
  const auto names = watch({}) ? devices.list() : fail(Error{});
  return names && std::ranges::all_of(*names, watch);
}

}  // namespace zes::sysfs
