#include "slipway/apply/input/sources.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/apply/input/kustomization.hpp"
#include "slipway/apply/problems.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/handle.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/net/http/download.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::apply {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_input_bytes = 256 * mebibyte;

std::vector<Path> expand_glob(const std::string& pattern) {
  if (path_exists(pattern)) return {pattern};
  glob_t found{};
  const Handle<glob_t, globfree> release{&found};
  if (glob(pattern.c_str(), 0, nullptr, &found) != 0) {
    throw Error{fmt::format("{} does not exist", pattern), hint_for(Cause::missing_source)};
  }
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

std::vector<Path> manifest_files_in(const Path& directory, bool recursive) {
  std::vector<Path> files;
  std::error_code ignored;  // reading the file will say what is wrong with it
  for (const auto& entry : list_directory(directory)) {
    if (!fs::is_directory(entry, ignored)) {
      if (is_one_of(to_lower(entry.extension().string()), {".json", ".yaml", ".yml"})) files.push_back(entry);
    } else if (recursive && !fs::is_symlink(entry, ignored)) {
      std::ranges::move(manifest_files_in(entry, recursive), std::back_inserter(files));
    }
  }
  return files;
}

std::string name_of(const Source& source) {
  using enum Source::Kind;
  if (source.kind == standard_input) return "<stdin>";
  if (source.kind == text) return "<yaml>";
  return source.kind == url || source.kind == kustomization ? net::redact_url(source.value) : source.value;
}

Error would_prune_its_objects(std::string_view name) {
  return Error{fmt::format("{} holds no objects, so all that it used to hold would be pruned", name),
               hint_for(Cause::empty_source)};
}

class Loader {
 public:
  Loader(const Options& options, const Deadline& deadline, KustomizeFiles kustomize_files)
      : options_{options},
        deadline_{deadline},
        kustomize_files_{kustomize_files},
        selector_{kube::Selector::parse(options.selector)} {}

  void add(const Source& source) {
    guarded([&] {
      const auto found_before = found_;
      read(source);
      if (refuses_empty_sources() && found_ == found_before) throw would_prune_its_objects(name_of(source));
    });
  }

  std::vector<Manifest> finish() {
    problems_.throw_if_any();
    if (!manifests_.empty() || accepts_empty_sources()) return std::move(manifests_);
    if (found_ == 0) {
      throw Error{"the input holds no objects", "check that the files are not empty or all comments"};
    }
    throw Error{fmt::format("none of the input's {} matches the selector \"{}\"", count_of(found_, "object"),
                            options_.selector)};
  }

 private:
  bool accepts_empty_sources() const { return !options_.applyset.empty() && options_.allow_empty; }
  bool refuses_empty_sources() const { return !options_.applyset.empty() && !options_.allow_empty; }

  void read(const Source& source) {
    using enum Source::Kind;
    switch (source.kind) {
      case path:
      case tree: return add_path(source.value, source.kind == tree);
      case url: return parse(net::fetch_text(source.value, max_input_bytes, deadline_), name_of(source));
      case standard_input: return add_standard_input();
      case text: return parse(source.value, name_of(source));
      case kustomization: return add_kustomization(source.value);
    }
  }

  void add_path(const std::string& pattern, bool recursive) {
    for (const auto& path : expand_glob(pattern)) {
      if (std::error_code ignored; !fs::is_directory(path, ignored)) {
        add_file(path);
      } else if (kustomize_files_ == KustomizeFiles::follow && needs_rendering(path)) {
        add_kustomization(path);
      } else {
        add_directory(path, recursive);
      }
    }
  }

  void add_directory(const Path& directory, bool recursive) {
    const auto files = manifest_files_in(directory, recursive);
    for (const auto& file : files) add_file(file);
    if (!files.empty()) return;
    const bool has_some_deeper = !manifest_files_in(directory, true).empty();
    if (accepts_empty_sources() && !has_some_deeper) return;
    const auto hint = kustomize_files_ == KustomizeFiles::follow ? "name the subdirectory that has them"
                                                                 : hint_for(Cause::manifests_lie_deeper);
    throw Error{fmt::format("{} holds no .yaml, .yml or .json file", directory.string()),
                has_some_deeper ? hint : ""};
  }

  void add_file(const Path& file) {
    if (kustomize_files_ == KustomizeFiles::follow && configures_kustomize(file)) return;
    guarded([&] {
      auto bytes = read_file(file, max_input_bytes, deadline_);
      // A redirection from a command that failed leaves a blank file, "null" or an empty List among the other
      // files of a directory. Only a person comments objects out.
      const bool may_be_empty = !refuses_empty_sources() || contains(bytes, "#");
      const auto found_before = found_;
      parse(std::move(bytes), file);
      if (found_ == found_before && !may_be_empty) throw would_prune_its_objects(file.string());
    });
  }

  void add_standard_input() {
    std::string bytes;
    try {
      bytes = read_all(STDIN_FILENO, max_input_bytes, deadline_);
    } catch (Error& error) {
      error.add_context("<stdin>");
      throw;
    }
    parse(std::move(bytes), "<stdin>");
  }

  void add_kustomization(const std::string& target) {
    parse(render_kustomization(target, options_.progress, deadline_),
          net::redact_url(target) + " (rendered)");
  }

  void parse(std::string bytes, const std::string& name) {
    total_bytes_ += bytes.size();
    if (total_bytes_ > max_input_bytes) {
      throw Error{
          fmt::format("{}: the input is larger than the limit of {}", name, format_size(max_input_bytes)),
          "split it over several calls"};
    }
    const document::ReadOptions reading{.allow_duplicate_keys = options_.allow_duplicate_keys,
                                        .progress = options_.progress,
                                        .on_error = [this](const Error& error) { note(error); },
                                        .alias_bytes = &alias_bytes_};
    document::read_documents(std::move(bytes), name, reading, [this](const document::Node& root) {
      for_each_object(root, [this](const document::Node& object) { guarded([&] { add_object(object); }); });
    });
  }

  void add_object(const document::Node& object) {
    deadline_.throw_if_cancelled();
    auto manifest = read_manifest(object, options_.progress);
    ++found_;
    if (selector_.matches(string_map_at(object.value(), {"metadata", "labels"}))) {
      manifests_.push_back(std::move(manifest));
    }
  }

  void guarded(const std::function<void()>& work) {
    if (total_bytes_ > max_input_bytes) return;
    try {
      work();
    } catch (const Error& error) {
      note(error);
    }
  }

  void note(const Error& problem) {
    problems_.add(problem);
    ++found_;
  }

  const Options& options_;
  const Deadline& deadline_;
  KustomizeFiles kustomize_files_;
  kube::Selector selector_;
  std::vector<Manifest> manifests_;
  Problems problems_;
  std::size_t total_bytes_ = 0;
  std::size_t alias_bytes_ = 0;
  /// Objects, selected or not, and problems.
  std::size_t found_ = 0;
};

}  // namespace

Source Source::from_argument(const std::string& argument) {
  if (argument == "-") return {Kind::standard_input, argument};
  if (net::is_http_url(argument)) return {Kind::url, argument};
  return {Kind::path, argument};
}

std::vector<Manifest> load_manifests(const std::vector<Source>& sources, const Options& options,
                                     const Deadline& deadline, KustomizeFiles kustomize_files) {
  Loader loader{options, deadline, kustomize_files};
  for (const auto& source : sources) loader.add(source);
  return loader.finish();
}

}  // namespace slipway::apply
