#include "bench/crowd.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <system_error>

#include <fmt/core.h>

namespace zes::bench {
namespace {

constexpr int node_fd = 100;

void make_node(const std::filesystem::path& path, unsigned major, unsigned minor) {
  std::filesystem::create_directories(path.parent_path());
  if (std::filesystem::exists(path)) return;
  checked(::mknod(path.c_str(), S_IFCHR | 0600, makedev(major, minor)), path);
}

// Each is /dev/null under another name, so that it can be opened.
void make_gpu_node(const std::string& path) { make_node(path, 1, 3); }

void hold_node(const std::string& path) {
  const int fd = ::open(path.c_str(), O_RDWR);
  ::dup2(fd, node_fd);
  ::close(fd);
}

std::string render_node(unsigned card) { return fmt::format("/dev/dri/renderD{}", 128 + card); }

sigset_t order_signal() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGUSR1);
  return signals;
}

std::string usage_keys(const std::string& driver) {
  std::string keys;
  for (const char* region : {"system", "gtt", driver == "xe" ? "vram0" : "local0", "stolen"}) {
    for (const char* kind : {"total", "shared", "active", "resident", "purgeable"}) {
      keys += fmt::format("drm-{}-{}:\t64 MiB\n", kind, region);
    }
  }
  if (driver == "xe") {
    for (const char* engine : {"rcs", "bcs", "vcs", "vecs", "ccs"}) {
      keys += fmt::format("drm-cycles-{0}:\t1000\ndrm-total-cycles-{0}:\t9000\n", engine);
    }
  } else {
    for (const char* engine : {"render", "copy", "video", "video-enhance", "compute"}) {
      keys += fmt::format("drm-engine-{}:\t1000 ns\n", engine);
    }
  }
  return keys;
}

}  // namespace

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), what};
  return result;
}

Crowd::Crowd() {
  if (::getpid() != 1) throw std::runtime_error{"not in a private namespace: use tools/bench"};
  checked(::mount("dev", "/dev", "tmpfs", 0, nullptr), "mount /dev");
  make_node("/dev/null", 1, 3);
  make_node("/dev/ptmx", 5, 2);
  std::filesystem::create_directory("/dev/pts");
  checked(::mount("pts", "/dev/pts", "devpts", 0, nullptr), "mount /dev/pts");
  for (unsigned file = 0; file < files_each; ++file) files_.write(fmt::format("log/{}", file), "");
  const auto signals = order_signal();
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
}

void Crowd::grow(unsigned processes) {
  while (processes-- > 0) members_.push_back(start_process("crowd"));
}

void Crowd::replace_one() {
  if (members_.empty()) return;
  pid_t& member = members_[replaced_++ % members_.size()];
  ::kill(member, SIGKILL);
  ::waitpid(member, nullptr, 0);
  member = start_process("crowd");
}

pid_t Crowd::start_process(const std::string& name) const {
  if (const pid_t pid = checked(::fork(), "fork"); pid != 0) return pid;
  ::prctl(PR_SET_NAME, name.c_str());
  open_files();
  const auto signals = order_signal();
  for (siginfo_t order{};;) {
    if (::sigwaitinfo(&signals, &order) > 0) hold_node(render_node(order.si_value.sival_int));
  }
}

void Crowd::start_vm(const std::string& name, unsigned vfio_group) const {
  const auto node = fmt::format("/dev/vfio/{}", vfio_group);
  make_gpu_node(node);
  const auto program = std::filesystem::path{"/dev"} / vm_program;
  if (!exists(program)) create_symlink(std::filesystem::read_symlink("/proc/self/exe"), program);
  if (checked(::fork(), "fork") != 0) return;
  open_files();
  hold_node(node);
  const auto guest = fmt::format("guest={},debug-threads=on", name);
  ::execl(program.c_str(), vm_program, "-name", guest.c_str(), "-m", "4096", nullptr);
  ::_exit(1);
}

// With no DRM driver here, a small file system covers the process's fdinfo.
void Crowd::make_client(pid_t process, unsigned card, const std::string& driver,
                        const std::string& address) const {
  make_gpu_node(render_node(card));
  const auto folder = fmt::format("/proc/{}/fdinfo", process);
  checked(::mount("fdinfo", folder.c_str(), "tmpfs", 0, nullptr), "mount " + folder);
  std::ofstream{fmt::format("{}/{}", folder, node_fd)} << fmt::format(
      "pos:\t0\nflags:\t02100002\ndrm-driver:\t{}\ndrm-client-id:\t{}\ndrm-pdev:\t{}\n{}", driver,
      process, address, usage_keys(driver));
  checked(::sigqueue(process, SIGUSR1, {.sival_int = static_cast<int>(card)}), "sigqueue");
}

// A server's mix, none of it shared with another process.
void Crowd::open_files() const {
  ::close_range(0, ~0U, 0);
  for (int standard = 0; standard < 3; ++standard) ::open("/dev/null", O_RDWR);
  for (unsigned fd = 3; fd < files_each; ++fd) {
    switch (fd % 3) {
      case 0: ::socket(AF_UNIX, SOCK_STREAM, 0); break;
      case 1: ::open((files_.path() / "log" / std::to_string(fd)).c_str(), O_RDONLY); break;
      default: ::eventfd(0, 0);
    }
  }
}

}  // namespace zes::bench
