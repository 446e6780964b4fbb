#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace zes::test {

// A folder that lives as long as the object. Names are relative to it; parents are made as needed.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

  // Returns the file's full path.
  std::string write(const std::filesystem::path& name, std::string_view content) const;
  void symlink(const std::filesystem::path& name, const std::filesystem::path& target) const;
  void remove(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

}  // namespace zes::test
