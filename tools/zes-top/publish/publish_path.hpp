#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/unique_fd.hpp"

namespace zes::top {

// The path of a published file or socket, in a folder that others may be able to write to. It
// follows no link there, and removes only what a publisher left. Use it inside `with_user_rights`.
class PublishPath {
 public:
  explicit PublishPath(std::filesystem::path path);
  PublishPath(const PublishPath&) = delete;
  PublishPath& operator=(const PublishPath&) = delete;
  ~PublishPath();

  // Whether the name still leads to what was last put there.
  bool is_held() const;

  // Removes what this or a dead publisher left there. Links on the way to the folder are
  // resolved only the first time.
  Result<> clear();

  // These follow `clear`. Anyone who can reach the folder can use what they make.
  Result<UniqueFd> listen();
  // Also replaces the last one, atomically. If that has been removed, it fails and shows nothing.
  Result<> put_file(std::string_view content);

  void withdraw();

 private:
  bool leads_to(const UniqueFd& file) const;
  Result<> open_folder();
  Result<> check_abandoned(mode_t type) const;
  Result<UniqueFd> write_draft(std::string_view content) const;
  int show(const std::string& draft) const;
  tl::unexpected<Error> refusal(std::string_view reason, std::string remedy = {}) const;
  tl::unexpected<Error> refusal(int code) const;

  std::filesystem::path path_;
  std::filesystem::path real_folder_;
  std::string name_;
  std::string draft_name_;
  UniqueFd folder_;
  UniqueFd held_;  // keeps its inode's number from being reused, and a file's lock
};

}  // namespace zes::top
