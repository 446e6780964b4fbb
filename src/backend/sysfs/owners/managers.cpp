#include "backend/sysfs/owners/managers.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace zes::sysfs {
namespace {

constexpr std::array libvirt_folders{"run/libvirt/qemu", "run/libvirt/ch"};

// OpenStack has <nova:instance><nova:name>, and other managers follow it under their own prefixes.
std::string_view name_in_metadata(const pugi::xml_node& metadata) {
  for (const std::string_view tag :
       {"display_name", "display-name", "displayName", "vm_name", "name"}) {
    const auto has_tag = [&](const pugi::xml_node& node) {
      return after_last(node.name(), ':') == tag;
    };
    for (const auto& manager : metadata.children()) {
      const auto found = has_tag(manager) ? manager : manager.find_child(has_tag);
      if (const auto text = trim(found.text().get()); !text.empty()) return text;
    }
  }
  return {};
}

nlohmann::json read_json(ProcessFiles& files, const std::string& path) {
  return nlohmann::json::parse(files.of_host(path), nullptr, /*allow_exceptions=*/false);
}

std::string text_at(const nlohmann::json& json, const char* pointer) {
  const nlohmann::json::json_pointer place{pointer};
  return json.contains(place) && json[place].is_string() ? json[place].get<std::string>() : "";
}

}  // namespace

std::optional<LibvirtDomain> parse_libvirt_domain(std::string_view xml) {
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) return std::nullopt;
  const auto status = document.child("domstatus");
  const auto domain = status.child("domain");
  const auto title = trim(domain.child_value("title"));
  LibvirtDomain found{
      domain.child_value("name"),
      std::string{title.empty() ? name_in_metadata(domain.child("metadata")) : title},
      domain.attribute("id").as_uint(), status.attribute("pid").as_uint()};
  return found.name.empty() ? std::nullopt : std::optional{std::move(found)};
}

std::optional<LibvirtDomain> find_libvirt_domain(ProcessFiles& files, const std::string& name) {
  if (name.empty() || name.find('/') != std::string::npos) return std::nullopt;
  for (const char* folder : libvirt_folders) {
    if (auto domain = parse_libvirt_domain(files.of_host(fmt::format("{}/{}.xml", folder, name))))
      return domain;
  }
  return std::nullopt;
}

std::optional<LibvirtDomain> search_libvirt_domains(ProcessFiles& files, std::uint32_t id) {
  for (const char* folder : libvirt_folders) {
    for (const auto& file : files.list_of_host(folder)) {
      auto domain = find_libvirt_domain(files, std::string{between(file, "", ".xml")});
      if (domain && (domain->pid == files.pid() || (id != 0 && domain->id == id))) return domain;
    }
  }
  return std::nullopt;
}

// The kubelet makes NAMESPACE_NAME_UID before a pod starts. None of the three holds an underscore.
std::string find_pod_name(ProcessFiles& files, std::string_view uid) {
  for (const auto& folder : files.list_of_host("var/log/pods")) {
    std::string_view rest = folder;
    const auto space = take_field(rest, '_');
    const auto name = take_field(rest, '_');
    if (rest == uid) return fmt::format("{}/{}", space, name);
  }
  return {};
}

// containerd sets these two itself.
std::string find_sandbox_pod_name(ProcessFiles& files, const std::string& sandbox_id) {
  const auto bundle = read_json(
      files, fmt::format("run/containerd/io.containerd.runtime.v2.task/k8s.io/{}/config.json",
                         sandbox_id));
  const auto space = text_at(bundle, "/annotations/io.kubernetes.cri.sandbox-namespace");
  return space.empty()
             ? ""
             : space + '/' + text_at(bundle, "/annotations/io.kubernetes.cri.sandbox-name");
}

std::string find_container_name(ProcessFiles& files, const std::string& id) {
  const auto docker = text_at(
      read_json(files, fmt::format("var/lib/docker/containers/{}/config.v2.json", id)), "/Name");
  if (!docker.empty()) return std::string{after_last(docker, '/')};
  for (const auto& container :
       read_json(files, "var/lib/containers/storage/overlay-containers/containers.json")) {
    if (text_at(container, "/id") == id) return text_at(container, "/names/0");
  }
  return {};
}

// Not getpwuid, which would load modules into the program and may wait for a server.
std::string find_login(ProcessFiles& files, std::uint32_t uid) {
  const auto users = files.of_host("etc/passwd");
  for (std::string_view rest = users; !rest.empty();) {
    auto line = take_field(rest, '\n');
    const auto login = take_field(line, ':');
    take_field(line, ':');
    if (parse_number<std::uint32_t>(take_field(line, ':')) == uid) return std::string{login};
  }
  return {};
}

}  // namespace zes::sysfs
