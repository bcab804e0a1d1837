#include "slipway/apply/sources.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include "slipway/apply/problems.hpp"
#include "slipway/base/handle.hpp"
#include "slipway/base/process.hpp"
#include "slipway/base/text.hpp"
#include "slipway/components/toolbox.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/net/download.hpp"
#include "slipway/net/url.hpp"

namespace slipway::apply {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_input_bytes = 256 * mebibyte;

std::vector<Path> expand_glob(const std::string& pattern) {
  if (path_exists(pattern)) return {pattern};
  glob_t found{};
  const Handle<glob_t, globfree> release{&found};
  if (glob(pattern.c_str(), 0, nullptr, &found) != 0) {
    throw Error{fmt::format("{} does not exist", pattern),
                "check the path; a kustomization's git URL goes with -k"};
  }
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

void collect_files(const Path& directory, bool recursive, std::vector<Path>& files) {
  std::error_code ignored;  // reading the file will say what is wrong with it
  for (const auto& entry : list_directory(directory)) {
    if (!fs::is_directory(entry, ignored)) {
      if (is_one_of(to_lower(entry.extension().string()), {".json", ".yaml", ".yml"})) files.push_back(entry);
    } else if (recursive && !fs::is_symlink(entry, ignored)) {
      collect_files(entry, recursive, files);
    }
  }
}

class Loader {
 public:
  Loader(const Options& options, const Deadline& deadline)
      : options_{options}, deadline_{deadline}, selector_{kube::Selector::parse(options.selector)} {}

  void add(const Source& source) {
    using enum Source::Kind;
    guarded([&] {
      switch (source.kind) {
        case path:
        case tree: return add_path(source.value, source.kind == tree);
        case url:
          return parse(net::fetch_text(source.value, max_input_bytes, deadline_),
                       net::redact_url(source.value));
        case standard_input: return add_standard_input();
        case text: return parse(source.value, "<yaml>");
        case kustomization: return add_kustomization(source.value);
      }
    });
  }

  std::vector<Manifest> finish() {
    problems_.throw_if_any();
    if (!manifests_.empty()) return std::move(manifests_);
    if (left_out_ == 0) {
      throw Error{"the input holds no objects", "check that the files are not empty or all comments"};
    }
    throw Error{fmt::format("none of the input's {} matches the selector \"{}\"",
                            count_of(left_out_, "object"), options_.selector)};
  }

 private:
  void add_path(const std::string& pattern, bool recursive) {
    for (const auto& path : expand_glob(pattern)) {
      std::vector<Path> files;
      if (std::error_code ignored; fs::is_directory(path, ignored)) {
        collect_files(path, recursive, files);
      } else {
        files.push_back(path);
      }
      if (files.empty()) {
        throw Error{fmt::format("{} holds no .yaml, .yml or .json file", path.string()),
                    recursive ? "" : "add -R to look in its subdirectories"};
      }
      for (const auto& file : files) {
        guarded([&] { parse(read_file(file, max_input_bytes, deadline_), file); });
      }
    }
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
    const auto kustomize =
        components::Toolbox{{}, options_.progress}.require("kustomize", Deadline{deadline_.stop()});
    const auto name = net::redact_url(target);
    Captured rendered;
    try {
      rendered = run_checked({.arguments = {kustomize.path, "build", "--", target}}, deadline_);
    } catch (Error& error) {
      error.add_context(name);
      throw;
    }
    for (auto line : split(trim(rendered.errors), '\n')) {
      if (const auto warning = cut(line, "Warning: "); warning.found) line = warning.after;
      options_.progress.warning(fmt::format("{}: {}", name, line));
    }
    parse(std::move(rendered.output), name + " (rendered)");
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
                                        .on_error = [this](const Error& error) { problems_.add(error); },
                                        .alias_bytes = &alias_bytes_};
    document::read_documents(std::move(bytes), name, reading, [this](const document::Node& root) {
      for_each_object(root, [this](const document::Node& object) { guarded([&] { add_object(object); }); });
    });
  }

  void add_object(const document::Node& object) {
    deadline_.throw_if_cancelled();
    auto manifest = read_manifest(object, options_.progress);
    if (selector_.matches(string_map_at(object.value(), {"metadata", "labels"}))) {
      manifests_.push_back(std::move(manifest));
    } else {
      ++left_out_;
    }
  }

  void guarded(const std::function<void()>& work) {
    if (total_bytes_ > max_input_bytes) return;
    try {
      work();
    } catch (const Error& error) {
      problems_.add(error);
    }
  }

  const Options& options_;
  const Deadline& deadline_;
  kube::Selector selector_;
  std::vector<Manifest> manifests_;
  Problems problems_;
  std::size_t total_bytes_ = 0;
  std::size_t alias_bytes_ = 0;
  std::size_t left_out_ = 0;
};

}  // namespace

Source Source::from_argument(const std::string& argument) {
  if (argument == "-") return {Kind::standard_input, argument};
  if (net::is_http_url(argument)) return {Kind::url, argument};
  return {Kind::path, argument};
}

std::vector<Manifest> load_manifests(const std::vector<Source>& sources, const Options& options,
                                     const Deadline& deadline) {
  Loader loader{options, deadline};
  for (const auto& source : sources) loader.add(source);
  return loader.finish();
}

}  // namespace slipway::apply
