#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backend/sysfs/owners/process_files.hpp"

// What the programs that start tenants keep about them on the host. Each is empty if it is unknown.
namespace zes::sysfs {

struct LibvirtDomain {
  std::string name;
  std::string title;  // or else the name that a cloud keeps in its metadata
  std::uint32_t id = 0;
  std::uint32_t pid = 0;
};

// From the state file of a running domain.
std::optional<LibvirtDomain> parse_libvirt_domain(std::string_view xml);
std::optional<LibvirtDomain> find_libvirt_domain(ProcessFiles& files, const std::string& name);
// The one whose `id` or pid this is, under whatever name.
std::optional<LibvirtDomain> search_libvirt_domains(ProcessFiles& files, std::uint32_t id);

// "NAMESPACE/NAME"
std::string find_pod_name(ProcessFiles& files, std::string_view uid);
std::string find_sandbox_pod_name(ProcessFiles& files, const std::string& sandbox_id);

// The name that Docker or Podman has for it.
std::string find_container_name(ProcessFiles& files, const std::string& id);

std::string find_login(ProcessFiles& files, std::uint32_t uid);

}  // namespace zes::sysfs
