#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "slipway/document/read/document.hpp"

namespace slipway::document {

struct Tree {
  Json value;
  Lines lines;
  std::size_t bytes = 0;   ///< About the memory that a copy takes.
  std::size_t height = 0;  ///< Levels of nesting.
};

/// Assembles a parser's events into a tree. It settles keys, repeated keys, anchors, merges and limits.
/// Lines count from 1. An empty `anchor` means none.
class TreeBuilder {
 public:
  TreeBuilder(const std::string& file, const ReadOptions& options, std::size_t& alias_bytes)
      : file_{file}, options_{options}, alias_bytes_{alias_bytes} {}

  void begin_mapping(int line, std::string anchor = {});
  void begin_list(int line, std::string anchor = {});
  void end_container();
  void add_scalar(Json value, int line, const std::string& anchor = {});
  /// YAML's `<<`, which is an ordinary string anywhere but as a key.
  void add_merge_key(int line);
  void add_alias(const std::string& anchor, int line);

  bool wants_text() const { return options_.scalars_as_text; }

  /// The finished document. The builder is then ready for the next.
  Tree take();

  [[noreturn]] void fail(int line, std::string_view message, std::string hint = {}) const;

 private:
  struct Key {
    std::string text;
    int line = 0;
    bool merges = false;
  };
  struct Container {
    Tree tree;
    std::string anchor;
    std::optional<Key> key;                     ///< Waits for its value.
    std::set<std::string, std::less<>> merged;  ///< Members that came from `<<`, and may be overridden.
  };

  void begin(Json empty, int line, std::string anchor);
  bool expects_key() const;
  void add(Tree tree, const std::string& anchor);
  void add_member(Container& mapping, const Key& key, Tree member) const;
  void merge(Container& mapping, Tree source, int line) const;
  void charge(const Tree& copied, int line);
  void check_nesting(std::size_t height, int line) const;

  const std::string& file_;
  const ReadOptions& options_;
  std::size_t& alias_bytes_;  ///< What anchors and aliases have copied, in earlier documents too.
  std::vector<Container> open_;
  std::map<std::string, Tree> anchors_;
  Tree document_;
};

}  // namespace slipway::document
