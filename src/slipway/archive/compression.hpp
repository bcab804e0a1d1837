#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "slipway/base/fs/spool.hpp"

struct z_stream_s;  // NOLINT(readability-identifier-naming)

namespace slipway::archive {

enum class Compression { none, gzip, zstd };

/// Tells by the first bytes.
Compression compression_of(const FileSlice& content);

/// Streams what `content` decompresses to, or `content` itself if it is plain. Throws `Error`.
void decompress(const FileSlice& content, const ByteSink& sink, const Deadline& deadline);

/// Compresses a stream as gzip does by default, for limits that other programs set on that size.
class Gzip {
 public:
  explicit Gzip(ByteSink sink);
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip();

  void add(std::string_view bytes);
  void finish();

 private:
  void drain(int flush);

  ByteSink sink_;
  std::unique_ptr<z_stream_s> stream_;
  std::string block_;
};

}  // namespace slipway::archive
