#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "snapshot/codec.hpp"
#include "zes-top/publish/vf_stream.hpp"

namespace zes::top {

using Line = std::shared_ptr<const std::string>;

// What one publication has to say at present.
struct Content {
  std::optional<VfWatch> vf;
  Line host_line;  // if there is no `vf`; all readers share it
  std::chrono::milliseconds interval{};

  Line line_for(VfStream& reader) const {
    return vf ? std::make_shared<std::string>(encode(reader.next(*vf))) : host_line;
  }
};

// A file or a socket. None of its calls waits for a reader.
class Outlet {
 public:
  virtual ~Outlet() = default;

  // Passes on a new sample, and first takes its path if it does not have it. Call it
  // `with_user_rights`.
  virtual Result<> publish(const Content& content) = 0;

  // Readable when there is something to `attend` to; negative if there never is.
  virtual int events() const { return -1; }
  virtual void attend(const Content& /*content*/) {}

  // A VF's new reader must not see what happened before it came, so it needs a newer sample.
  virtual bool has_newcomers() const { return false; }
  virtual void greet_newcomers(const Content& /*content*/) {}
};

std::unique_ptr<Outlet> make_file_outlet(const std::filesystem::path& path);

// It holds a descriptor for each of its `seats` from the start, so readers never take any more.
Result<std::unique_ptr<Outlet>> make_socket_outlet(const std::filesystem::path& path,
                                                   std::size_t seats);

}  // namespace zes::top
