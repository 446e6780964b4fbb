#include "zes-top/doctor/checks.hpp"

#include <fmt/core.h>

namespace zes::top::doctor {

Upgrades find_upgrades(const sysfs::Dir& root) {
  const auto release = "\n" + root.read_text("etc/os-release").value_or("") + "\n";
  const auto says = [&](std::string_view line) {
    return release.find(fmt::format("\n{}\n", line)) != std::string::npos;
  };
  const bool trixie = says("VERSION_CODENAME=trixie");
  const auto* debian_loader = trixie ? "sudo apt install libze1" : "";

  // Proxmox calls itself Debian, but has a kernel and firmware of its own.
  if (root.read_text("proc/sys/kernel/osrelease").value_or("").ends_with("-pve")) {
    return {trixie ? "sudo apt install proxmox-default-kernel" : "",
            "sudo apt install pve-firmware", debian_loader};
  }
  if (trixie) {
    return {"sudo apt install -t trixie-backports linux-image-amd64",
            "sudo apt install -t trixie-backports firmware-intel-graphics", debian_loader};
  }
  if (says("ID=ubuntu")) {
    return {says("VERSION_CODENAME=noble") ? "sudo apt install linux-generic-hwe-24.04" : "",
            "sudo apt install linux-firmware"};
  }
  if (says("ID=fedora")) {
    return {"sudo dnf upgrade kernel", "sudo dnf upgrade intel-gpu-firmware",
            "sudo dnf install oneapi-level-zero"};
  }
  if (says("ID=arch")) {
    return {"sudo pacman -Syu linux", "sudo pacman -Syu linux-firmware",
            "sudo pacman -S level-zero-loader"};
  }
  return {};
}

}  // namespace zes::top::doctor
