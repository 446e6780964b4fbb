#include "backend/sysfs/render_node.hpp"

#include <unistd.h>

#include <cerrno>

#include <fmt/core.h>

namespace zes::sysfs {

Result<RenderNode> open_render_node(const Host& host, const PciFunction& function) {
  const auto name = function.render_node(host.uevents->epoch(Clock::now()));
  if (!name) return fail(name.error());

  const auto nodes = host.root / "dev/dri";
  auto fd = nodes.open(*name);
  if (fd) return RenderNode{*host.syscalls, std::move(*fd), nodes.path(*name)};
  auto& error = fd.error();
  if (error.cause == Cause::permission) error.remedy = "join the node's group, usually 'render'";
  if (error.cause == Cause::unsupported) error.remedy = "in a container, pass /dev/dri in";
  return fail(error);
}

Result<> RenderNode::query(unsigned long request, void* argument) const {
  if (TEMP_FAILURE_RETRY(syscalls.ioctl(fd.get(), request, argument)) == 0) return {};
  const int code = errno;
  return fail(error_from_errno(code, "cannot query " + path));
}

tl::unexpected<Error> malformed(const RenderNode& node) {
  return fail(Cause::failed, fmt::format("{}: malformed answer to a device query", node.path));
}

}  // namespace zes::sysfs
