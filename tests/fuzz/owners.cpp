// The parsers of what is said of a process: cmdline, cgroup, fdinfo and libvirt's state.

#include "backend/sysfs/owners/command_line.hpp"
#include "backend/sysfs/owners/holders.hpp"
#include "backend/sysfs/owners/hosts.hpp"
#include "backend/sysfs/owners/managers.hpp"
#include "fuzzer.hpp"
#include "support/process_facts.hpp"

void zes::test::fuzz(std::string_view input) {
  sysfs::is_hypervisor(input);
  sysfs::parse_vfio_device(input);
  sysfs::parse_libvirt_domain(input);
  parse_start_ticks(input);
  for (const auto& name : {sysfs::parse_vm_name(input), sysfs::parse_socket_name(input)}) {
    require(name.size() <= input.size(), "a name comes from its input");
  }

  const auto place = sysfs::parse_placement(input);
  require((place.host == nullptr) == place.key.empty(), "a tenant has a key");
  require(place.host == nullptr || is_in_cgroup(input, place.cgroup), "it is in its own cgroup");

  std::string name{input.substr(0, input.find('\0'))};
  auto cmdline = std::string{"-name"} + '\0' + "guest=";
  for (const char byte : name) cmdline.append(byte == ',' ? 2 : 1, byte);
  require(sysfs::parse_vm_name(cmdline + ",debug-threads=on") == name, "escaping is undone");
}
