#pragma once

#include <deque>
#include <future>
#include <string>

#include "slipway/archive/compression.hpp"

namespace slipway::archive {

/// Compresses a stream quickly and on several cores, into a gzip file of many members. Under one `edition`,
/// the same input gives the same bytes, on any number of cores. `sink` is called on the caller's thread.
class ParallelGzip {
 public:
  explicit ParallelGzip(ByteSink sink) : sink_{std::move(sink)} {}

  /// Names the library's release and the settings.
  static std::string edition();

  void add(std::string_view bytes);
  void finish();

 private:
  void begin_member();
  void pass_on_all_but(std::size_t count);

  ByteSink sink_;
  std::string pending_;
  std::deque<std::future<std::string>> members_;
};

}  // namespace slipway::archive
