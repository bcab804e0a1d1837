#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/func/command.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/create.hpp"
#include "slipway/function/project/edits.hpp"

// The commands that touch only a project's files.
namespace slipway::cli {
namespace {

using function::Function;
using function::NamedValue;
using function::Project;
using function::Volume;

std::string required(const std::string& value, std::string_view flag) {
  if (value.empty()) throw UsageError{fmt::format("{} is needed", flag)};
  return value;
}

class CreateCommand : public FuncCommand {
  void declare_flags() override {
    flags().command().optional_arguments("DIR", directories_, "Its name becomes the function's (default .)");
    flags().command().usage("[DIR]");
    flags().option("-l,--language", "LANGUAGE", options_.runtime, join(function::language_names(), ", "));
    flags().option("-t,--template", "NAME", options_.template_name, "http (default) or cloudevents");
    flags().option("-r,--repository", "DIR|URL", options_.repository, "Take the template from here");
    add_path_flag();
    flags().command().example("slipway func create --language go hello");
  }

  void carry_out() override {
    if (options_.runtime.empty()) options_.runtime = settings().language;
    if (options_.runtime.empty()) {
      throw UsageError{"--language is needed", "use " + join(function::language_names(), ", ")};
    }
    if (!directories_.empty() && flags().was_given("--path")) {
      throw UsageError{"the directory is named twice", "leave out --path"};
    }
    options_.directory = directories_.empty() ? directory : at_most_one(directories_);
    const auto project = function::create_project(options_, Deadline{stop()});
    console().print(fmt::format("Created a {} function in {}\n", project.function().runtime,
                                project.directory().string()));
  }

  std::vector<std::string> directories_;
  function::CreateOptions options_;
};

/// Makes one change to func.yaml.
class EditCommand : public FuncCommand {
 protected:
  virtual Project::Edit edit() const = 0;

 private:
  void carry_out() final {
    edits.push_back(edit());
    open_project().save();
  }
};

class SubscribeCommand : public EditCommand {
  void declare_flags() override {
    flags().option("-s,--source", "BROKER", subscription_.broker,
                   "Where the events come from (default \"default\")");
    const auto take_filter = [this](const std::string& text) {
      const auto [key, value] = parse_assignment(text);
      subscription_.filters[key] = value;
    };
    flags().command().option("-f,--filter", "KEY=VALUE", take_filter,
                             "An attribute that an event must have; repeatable");
    add_path_flag();
    flags().command().example("slipway func subscribe --filter type=order.created");
  }

  Project::Edit edit() const override { return function::edits::subscribe(subscription_); }

  function::Subscription subscription_{.broker = "default"};
};

/// The variables or the labels.
struct ValueList {
  std::vector<NamedValue> Function::* entries;
  /// In JSON.
  const char* name_key;
  Project::Edit (*set)(NamedValue);
  Project::Edit (*remove)(std::string);
};
constexpr ValueList variables{&Function::variables, "Name", function::edits::set_variable,
                              function::edits::remove_variable};
constexpr ValueList labels{&Function::labels, "Key", function::edits::set_label,
                           function::edits::remove_label};

template <const ValueList& List>
class ListValuesCommand : public FuncCommand {
  void declare_flags() override {
    flags().output({"human", "json"}, format_, "Format of the list (default human)");
    add_path_flag();
  }

  void carry_out() override {
    const auto project = open_project();
    JsonArray json;
    std::string text;
    for (const auto& [name, value] : project.function().*List.entries) {
      json.emplace_back(JsonObject{{List.name_key, name.empty() ? Json{} : Json(name)}, {"Value", value}});
      text += name.empty() ? value + "\n" : fmt::format("{}={}\n", name, value);
    }
    format_ == "json" ? console().print_verbatim(to_json(json) + "\n") : console().print(text);
  }

  std::string format_;
};

template <const ValueList& List>
class AddValueCommand : public EditCommand {
  void declare_flags() override {
    flags().option("--name", "NAME", name_, "An entry of this name is replaced");
    flags().option(
        "--value", "VALUE", [this](const std::string& text) { value_ = text; },
        "Text, or a placeholder such as '{{ env:NAME }}'");
    add_path_flag();
  }

  Project::Edit edit() const override {
    if (&List == &labels) required(name_, "--name");
    if (&List == &variables && !value_) required({}, "--value");
    return List.set({name_, value_.value_or("")});
  }

  std::string name_;
  std::optional<std::string> value_;
};

template <const ValueList& List>
class RemoveValueCommand : public EditCommand {
  void declare_flags() override {
    flags().option("--name", "NAME", name_, "The entry's name, or its value if it has none");
    add_path_flag();
  }

  Project::Edit edit() const override { return List.remove(required(name_, "--name")); }

  std::string name_;
};

/// In the order of `Volume::Kind`.
const std::vector<std::string>& volume_types() {
  static const std::vector<std::string> types{"secret", "configmap", "pvc", "emptydir"};
  return types;
}

class ListVolumesCommand : public FuncCommand {
  void declare_flags() override {
    flags().output({"human", "json"}, format_, "Format of the list (default human)");
    add_path_flag();
  }

  void carry_out() override {
    const auto project = open_project();
    std::vector<std::vector<std::string>> rows{{"PATH", "TYPE", "SOURCE", "OPTIONS"}};
    JsonArray json;
    for (const auto& volume : project.function().volumes) {
      std::vector<std::string> options{volume.read_only ? "read-only" : "", volume.medium, volume.size_limit};
      std::erase(options, "");
      rows.push_back({volume.path, volume_types().at(static_cast<std::size_t>(volume.kind)), volume.source,
                      join(options, ",")});
      json.emplace_back(JsonObject{{"path", volume.path},
                                   {"type", rows.back()[1]},
                                   {"source", volume.source},
                                   {"readOnly", volume.read_only},
                                   {"medium", volume.medium},
                                   {"sizeLimit", volume.size_limit}});
    }
    if (format_ == "json") return console().print_json(json);
    if (rows.size() > 1) console().print_table(rows);
  }

  std::string format_;
};

class AddVolumeCommand : public EditCommand {
  void declare_flags() override {
    flags().choice("-t,--type", volume_types(), type_, "What is mounted");
    flags().option("-s,--source", "NAME", volume_.source, "The Secret, ConfigMap or claim");
    flags().option("-m,--mount-path", "PATH", volume_.path, "Where the function finds it");
    flags().flag("-r,--read-only", volume_.read_only, "For a claim");
    flags().option("--size", "AMOUNT", volume_.size_limit, "The limit of an emptydir");
    flags().option("--medium", "Memory", volume_.medium, "Keep an emptydir in memory");
    add_path_flag();
  }

  Project::Edit edit() const override {
    auto volume = volume_;
    volume.kind = static_cast<Volume::Kind>(std::ranges::find(volume_types(), required(type_, "--type")) -
                                            volume_types().begin());
    required(volume.path, "--mount-path");
    const bool is_empty_directory = volume.kind == Volume::Kind::empty_directory;
    if (!is_empty_directory) required(volume.source, "--source");
    if (is_empty_directory ? !volume.source.empty() || volume.read_only
                           : !(volume.medium + volume.size_limit).empty()) {
      throw UsageError{
          "--size and --medium are for an emptydir, and --source and --read-only for the other types"};
    }
    return function::edits::add_volume(volume);
  }

  std::string type_;
  Volume volume_;
};

class RemoveVolumeCommand : public EditCommand {
  void declare_flags() override {
    flags().option("-m,--mount-path", "PATH", path_, "Where it is mounted");
    add_path_flag();
  }

  Project::Edit edit() const override {
    return function::edits::remove_volume(required(path_, "--mount-path"));
  }

  std::string path_;
};

template <class List, class Add, class Remove>
void declare_list(Subcommand list) {
  declare<List>(list);
  declare<Add>(list.add("add", "Add an entry"));
  declare<Remove>(list.add("remove", "Remove an entry").alias("rm"));
}

template <const ValueList& List>
void declare_values(Subcommand list) {
  declare_list<ListValuesCommand<List>, AddValueCommand<List>, RemoveValueCommand<List>>(list);
}

}  // namespace

void add_func_project_commands(Subcommand func) {
  declare<CreateCommand>(func.add("create", "Make a function from a template").alias("init"));
  declare<SubscribeCommand>(
      func.add("subscribe", "Have the next deploy route a broker's events to the function"));
  const auto config = func.add("config", "Show and change what func.yaml says");
  declare_values<variables>(config.add("envs", "The function's environment variables").alias("env"));
  declare_values<labels>(config.add("labels", "The labels of its objects").alias("label"));
  declare_list<ListVolumesCommand, AddVolumeCommand, RemoveVolumeCommand>(
      config.add("volumes", "What is mounted in its pods").alias("volume"));
}

}  // namespace slipway::cli
