#include "slipway/function/project.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "slipway/function/func_yaml.hpp"
#include "slipway/function/migrations.hpp"

namespace slipway::function {
namespace {

Function read(const std::string& text, const std::string& name, Complaints complaints) {
  return read_function(read_settings(text, name).value().root().value(), complaints);
}

}  // namespace

Project::Project(const Path& directory, const Progress& progress) {
  const auto name = (directory / "func.yaml").lexically_normal();
  if (!path_exists(name)) {
    throw Error{"there is no function in " + absolute(name).parent_path().string(),
                "name its directory with --path, or make one: slipway func create --language go NAME"};
  }
  directory_ = canonical(absolute(name).parent_path());
  const auto bytes = read_file(name, 16 * mebibyte);
  const auto written = read_settings(bytes, name);
  if (!written) throw Error{name.string() + " is empty", "remove it, and run: slipway func create"};
  document::YamlEditor editor{bytes, name};
  migrate(editor);
  text_ = editor.bytes();
  function_ = read(text_, name, {&*written, progress});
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

void Project::save() {
  // The directory is locked, since the file is replaced.
  const auto lock = open_file(directory_, O_RDONLY | O_DIRECTORY);
  flock(lock.get(), LOCK_EX);
  Project current{directory_};
  const auto before = current.text_;
  for (const auto& change : edits_) current.assume(change);
  if (current.text_ != before) rewrite_file(file(), current.text_);
  *this = std::move(current);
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
