#include "slipway/function/project/project.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/function/project/edits.hpp"
#include "slipway/function/project/func_yaml.hpp"
#include "slipway/function/project/migrations.hpp"
#include "slipway/function/project/node_notes.hpp"
#include "slipway/oci/reference.hpp"

namespace slipway::function {
namespace {

Function read(const std::string& text, const std::string& name, Complaints complaints) {
  return read_function(read_settings(text, name).value().root().value(), complaints);
}

/// What func.yaml has no place for: of one cluster, or without one of all others.
Path notes_file(const Path& project, const std::string& cluster) {
  return project / ".func/slipway-notes-v1" /
         (cluster.empty() ? "project.json" : "node-" + sha256_hex(cluster).substr(0, 32) + ".json");
}

Json read_notes(const Path& file) {
  return path_exists(file) ? parse_json_or_null(read_file(file)) : Json{};
}

std::string registry_named_by(const Function& function) {
  if (!function.image.empty()) return oci::Reference::parse(function.image).registry;
  return function.registry.empty() ? "" : oci::Reference::parse(function.registry + "/function").registry;
}

}  // namespace

Project::Project(const Path& directory, const Progress& progress, std::string cluster)
    : cluster_{std::move(cluster)} {
  const auto name = (directory / "func.yaml").lexically_normal();
  if (!path_exists(name)) {
    throw Error{"there is no function in " + absolute(name).parent_path().string(),
                hint_for(Cause::no_project)};
  }
  directory_ = canonical(absolute(name).parent_path());
  const auto bytes = read_file(name, 16 * mebibyte);
  const auto written = read_settings(bytes, name);
  if (!written) throw Error{name.string() + " is empty", "remove it, and run: slipway func create"};
  document::YamlEditor editor{bytes, name};
  migrate(editor);
  text_ = stored_text_ = editor.bytes();
  function_ = read(text_, name, {&*written, progress});

  const auto notes = read_notes(notes_file(directory_, cluster_));
  if (!notes.is_null()) assume([&](Json& file) { apply_notes(value_at(notes, {"settings"}), file); });
  if (!function_.registry_insecure) return;
  auto given_for = text_at(notes, {"insecureRegistry"});
  if (given_for.empty()) given_for = text_at(read_notes(notes_file(directory_, {})), {"insecureRegistry"});
  insecure_registry_ = given_for.empty() ? registry_named_by(function_) : given_for;
}

void Project::edit(Edit change) {
  assume(change);
  edits_.push_back(std::move(change));
}

void Project::assume(const Edit& change) {
  document::YamlEditor editor{text_, file()};
  auto wanted = editor.value();
  change(wanted);
  if (wanted == editor.value()) return;
  editor.assign(in_usual_order(wanted));
  function_ = read(editor.bytes(), file(), {nullptr, {}});
  text_ = editor.bytes();
}

void Project::allow_insecure(std::string registry) {
  edit(edits::set("registryInsecure", true));
  newly_insecure_ = std::move(registry);
}

void Project::save() {
  save({});
}

void Project::save_for_node() {
  if (cluster_.empty()) throw Error{"the project was opened for no cluster"};
  save(cluster_);
}

void Project::save(const std::string& cluster) {
  // The directory is locked, since the file is replaced.
  auto lock = open_file(directory_, O_RDONLY | O_DIRECTORY);
  flock(lock.get(), LOCK_EX);
  const Project saved{directory_, {}, cluster};
  auto current = saved;
  for (const auto& change : edits_) current.assume(change);
  const auto insecure = newly_insecure_ ? newly_insecure_ : saved.insecure_registry_;
  // To a fresh checkout, and to func, the key would stand for whichever registry is beside it.
  if (const auto named = registry_named_by(current.function_);
      insecure && !newly_insecure_ && named != insecure &&
      !(named + registry_named_by(saved.function_)).empty()) {
    current.assume(edits::set("registryInsecure", false));
  }

  const auto place = notes_file(directory_, cluster);
  const auto old_notes = read_notes(place);
  auto notes = old_notes;
  if (insecure && !insecure->empty()) set_at(notes, {"insecureRegistry"}, Json(*insecure));
  if (!current.function_.registry_insecure) erase_at(notes, {"insecureRegistry"});
  if (!cluster.empty()) {
    set_at(notes, {"settings"}, notes_between(values_in(saved.stored_text_), values_in(current.text_)));
  }
  // An editor takes no lock.
  if (Project{directory_}.stored_text_ != saved.stored_text_) {
    lock.close();
    return save(cluster);
  }
  if (notes != old_notes) {
    work_directory();  // so that Git ignores them
    make_private_directories(place.parent_path());
    write_file_durably(place, to_pretty_json(notes));
  }
  if (cluster.empty() && current.text_ != saved.text_) rewrite_file(file(), current.text_);
  *this = Project{directory_, {}, cluster_};
}

Json Project::values_in(const std::string& text) const {
  return document::YamlEditor{text, file()}.value();
}

Path Project::work_directory() const {
  auto directory = directory_ / ".func/slipway-v1";
  make_private_directories(directory);
  if (const auto ignore = directory_ / ".func/.gitignore"; !path_exists(ignore)) {
    write_file(ignore, "*\n", 0644);
  }
  return directory;
}

}  // namespace slipway::function
