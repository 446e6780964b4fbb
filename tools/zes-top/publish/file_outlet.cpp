#include "zes-top/publish/outlet.hpp"
#include "zes-top/publish/place.hpp"

namespace zes::top {
namespace {

class FileOutlet final : public Outlet {
 public:
  explicit FileOutlet(const std::filesystem::path& path) : place_{path} {}

  // A line that cannot be replaced does not stay, for the VF may have changed hands.
  Result<> publish(const Content& content) override {
    if (place_.is_held() && put(content)) return {};
    stream_ = VfStream{VfStream::Start::random};
    return place_.clear().and_then([&] { return put(content); });
  }

 private:
  Result<> put(const Content& content) { return place_.put_file(*content.line_for(stream_)); }

  Place place_;
  VfStream stream_{VfStream::Start::random};
};

}  // namespace

std::unique_ptr<Outlet> make_file_outlet(const std::filesystem::path& path) {
  return std::make_unique<FileOutlet>(path);
}

}  // namespace zes::top
