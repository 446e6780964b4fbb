#include "zes-top/publish/publication.hpp"

#include <sys/un.h>

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes::top {

Result<Publication> Publication::parse(std::string_view text) {
  const auto wrong = [whole = printable(text)](const std::string& reason, const char* remedy) {
    return fail(Cause::invalid, fmt::format("--publish {}: {}", whole, reason), remedy);
  };
  const auto take = [&text](std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    if (found) text.remove_prefix(prefix.size());
    return found;
  };

  Publication publication{std::string{text}};
  const auto equals = text.find('=');
  if (equals != std::string_view::npos && !text.starts_with("file:") &&
      !text.starts_with("socket:") && !text.starts_with("owner:")) {
    publication.vf = PciAddress::parse(text.substr(0, equals));
    if (!publication.vf) {
      return wrong(fmt::format("'{}' is no PCI address", printable(text.substr(0, equals))),
                   "zes-top list shows the addresses of VFs, such as 0000:03:00.1");
    }
    text.remove_prefix(equals + 1);
  }
  if (take("socket:")) {
    publication.medium = Medium::socket;
  } else if (take("owner:")) {
    if (publication.vf)
      return wrong("owner: takes no address", "it finds each peer's VFs by itself");
    publication.medium = Medium::owner_socket;
  } else if (!take("file:")) {
    return wrong("it names neither a file nor a socket",
                 "write [VF_ADDRESS=]file:PATH, [VF_ADDRESS=]socket:PATH or owner:PATH");
  }

  publication.path = text;
  if (const auto name = publication.path.filename(); name.empty() || name == "." || name == "..") {
    return wrong("the path lacks a name", "add one to the folder, as in /run/zes-top/gpu");
  }
  constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
  if (publication.medium != Medium::file && text.size() > longest) {
    return wrong(fmt::format("the path is too long: it has {} bytes, and a socket's may have {}",
                             text.size(), longest),
                 "choose a shorter one");
  }
  return publication;
}

}  // namespace zes::top
