#pragma once

#include <cstddef>
#include <string>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"

// Both functions follow redirects, though never from https to http, and try three times after a 5xx or a
// network failure. Any final status but 200 is an `Error`.
namespace slipway::net {

std::string fetch_text(const std::string& url, std::size_t limit, const Deadline& deadline);

struct Download {
  std::string url;
  Path destination;
  Hasher::Algorithm algorithm = Hasher::Algorithm::sha256;
  std::string expected_hex;
};

/// Streams to a file of at most 1 GiB and verifies its digest. After an error the file is not there.
void download_file(const Download& download, const Progress& progress, const Deadline& deadline);

}  // namespace slipway::net
