#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slipway {

/// One small answer kept in the cache directory to save work next time. Losing it costs only time, so a
/// cache that is damaged, full or read-only is no error. Each topic keeps its newest 100 memos.
class Memo {
 public:
  /// `topic` names a directory and ends in the version of the content's format: "discovery-v1".
  Memo(std::string topic, std::string_view key);

  std::optional<std::string> load() const;
  void save(std::string_view content) const;

 private:
  std::string topic_;
  std::string file_name_;
};

}  // namespace slipway
