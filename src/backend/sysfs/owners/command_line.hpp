#pragma once

#include <string>
#include <string_view>

// What a hypervisor's `cmdline` says of its VM. Any input is safe.
namespace zes::sysfs {

// By a program's path or its `comm`.
bool is_qemu(std::string_view program);
bool is_hypervisor(std::string_view program);

// Of QEMU's -name, Firecracker's --id and the like. Empty if there is none.
std::string parse_vm_name(std::string_view cmdline);

// What follows an option such as "-id", with one dash or two.
std::string_view parse_option(std::string_view cmdline, std::string_view option);

// "web" for a control socket /run/vms/web.sock or /run/web/api.sock. Empty if that tells nothing.
std::string parse_socket_name(std::string_view cmdline);

}  // namespace zes::sysfs
