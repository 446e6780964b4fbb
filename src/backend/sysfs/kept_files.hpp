#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/sysfs/dir.hpp"
#include "support/fork.hpp"

namespace zes::sysfs {

// A descriptor that stays open between calls. They are the program's, so only a few are taken, and
// none from its upper half: this is empty if there was no room.
class KeptFd {
 public:
  KeptFd() = default;
  explicit KeptFd(UniqueFd fd);
  KeptFd(KeptFd&& other) noexcept { *this = std::move(other); }
  KeptFd& operator=(KeptFd&& other) noexcept;
  ~KeptFd();

  int get() const { return fd_.get(); }
  explicit operator bool() const { return static_cast<bool>(fd_); }

 private:
  OwnFd fd_;
  bool is_counted_ = false;  // also in a forked child, which has no `fd_`
};

// Files of one folder that are read again and again, and so stay open. An open attribute holds up
// neither an unbind nor a suspend. For one thread at a time.
class KeptFiles : public ParsesAttributes<KeptFiles> {
 public:
  // `find` is called again whenever the files have gone, since a rebind can move the folder.
  explicit KeptFiles(std::function<Result<Dir>()> find) : find_{std::move(find)} {}
  explicit KeptFiles(const Dir& dir) : KeptFiles{[dir] { return dir; }} {}
  // A copy opens its own.
  KeptFiles(const KeptFiles& other) : ParsesAttributes{other}, find_{other.find_} {}
  KeptFiles& operator=(const KeptFiles&) = delete;
  ~KeptFiles() = default;

  // As Dir's.
  Result<std::string> read_text(std::string_view name) const;
  std::string path(std::string_view name) const {
    return dir_ ? dir_->path(name) : std::string{name};
  }

  bool is_open(std::string_view name) const { return find_file(name) != nullptr; }

  // With its white space.
  Result<std::string> read_raw(std::string_view name) const;

 private:
  struct File {
    std::string name;
    KeptFd fd;
    bool is_kernels = false;  // if not, it still reads once it is removed or replaced
  };

  const File* find_file(std::string_view name) const;
  // Gives `use` what one read gave.
  Result<std::string> read_with(std::string_view name,
                                std::string_view (*use)(std::string_view)) const;
  void keep(std::string_view name, UniqueFd fd) const;

  std::function<Result<Dir>()> find_;
  mutable std::optional<Dir> dir_;
  mutable std::vector<File> files_;
};

}  // namespace zes::sysfs
