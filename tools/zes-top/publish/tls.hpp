#pragma once

#include <optional>
#include <string>

#include "support/error.hpp"

namespace zes::top {

// The paths that --tls-cert, --tls-key and --tls-client-ca name.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::optional<std::string> client_ca;
};

// What is in them, as PEM.
struct TlsKeys {
  // Reads with the user's own rights. An error names the file, and what is wrong with it.
  static Result<TlsKeys> read(const TlsFiles& files);

  std::string certificate;
  std::string key;
  std::string client_ca;  // empty: any client may ask
};

}  // namespace zes::top
