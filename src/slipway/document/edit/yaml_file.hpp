#pragma once

#include <string>

#include "slipway/document/source.hpp"

namespace slipway::document {

/// A file taken apart into the text of one document and all that it takes to put the file together again.
class YamlFile {
 public:
  YamlFile() = default;
  /// The document is the one on `line`, or the last if the file is shorter. `bytes` must be valid text.
  YamlFile(std::string bytes, int line);

  /// UTF-8 in whole lines, without `---`.
  Source document() const { return {document_, newline_}; }
  void set_document(std::string text) { document_ = std::move(text); }

  std::string bytes() const;

 private:
  std::string byte_order_mark_;
  std::string before_;
  std::string document_;
  std::string after_;
  std::string newline_ = "\n";
  bool lacks_last_newline_ = false;
};

}  // namespace slipway::document
