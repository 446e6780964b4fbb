#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/pci_address.hpp"

// What the files of a process say about who it is. Any input is safe.
namespace zes::sysfs {

// Whether a `cmdline`, or the start of one, is QEMU's.
bool is_qemu(std::string_view cmdline);

// The VM's name in QEMU's `cmdline`: "web", or "101 (web)" under Proxmox. Empty if it has none.
std::string parse_vm_name(std::string_view cmdline);

// A container, or a pod of them.
struct Container {
  bool is_pod = false;
  std::string name;    // a pod's uid; a container's name or short id
  std::string cgroup;  // as in Holder
};

// The outermost pod or container in a `cgroup` file, since a container can name inner ones freely.
std::optional<Container> parse_container(std::string_view cgroup);

// The content of an etc/hostname, or the HOSTNAME of an `environ`. Empty unless it could name a
// pod.
std::string parse_hostname_file(std::string_view text);
std::string parse_hostname_variable(std::string_view environment);

// The device in the `fdinfo` of a VFIO device descriptor, which has it from Linux 6.18.
std::optional<PciAddress> parse_vfio_device(std::string_view fdinfo);

}  // namespace zes::sysfs
