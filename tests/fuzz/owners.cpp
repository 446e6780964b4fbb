// The parsers of what a process says about itself: cmdline, cgroup, environ, hostname and fdinfo.

#include "backend/sysfs/owners/names.hpp"
#include "fuzzer.hpp"
#include "support/text.hpp"

void zes::test::fuzz(std::string_view input) {
  sysfs::is_qemu(input);
  sysfs::parse_vfio_device(input);
  require(sysfs::parse_vm_name(input).size() <= input.size(), "a name comes from its input");

  const auto container = sysfs::parse_container(input);
  require(!container || !container->name.empty(), "a pod or container has a name");
  for (const auto& name :
       {sysfs::parse_hostname_file(input), sysfs::parse_hostname_variable(input)}) {
    require(name.size() <= 253 && printable(name) == name, "a pod's name is short and plain");
  }

  std::string name{input.substr(0, input.find('\0'))};
  auto cmdline = std::string{"-name"} + '\0' + "guest=";
  for (const char byte : name) cmdline.append(byte == ',' ? 2 : 1, byte);
  require(sysfs::parse_vm_name(cmdline + ",debug-threads=on") == name, "escaping is undone");
}
