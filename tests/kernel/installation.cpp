#include "kernel/installation.hpp"

namespace zes::test {

Installation::Installation(const std::filesystem::path& program)
    : program_{install(program, "bin")}, library_{install(ZES_LIBRARY, "lib")} {
  install(ZES_LOADER, "lib");
}

std::filesystem::path Installation::install(const std::filesystem::path& file,
                                            const char* folder) const {
  namespace fs = std::filesystem;
  auto copy = prefix_.path() / folder / file.filename();
  fs::create_directories(copy.parent_path());
  fs::copy_file(file, copy);
  for (const auto& path : {prefix_.path(), copy.parent_path(), copy}) {
    fs::permissions(path, fs::perms{0755});
  }
  return copy;
}

std::vector<std::string> as_nobody(const std::string& capability) {
  std::vector<std::string> words{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  if (!capability.empty()) {
    words.insert(words.end(), {"--inh-caps=+" + capability, "--ambient-caps=+" + capability});
  }
  return words;
}

}  // namespace zes::test
