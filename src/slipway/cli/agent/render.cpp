#include "slipway/cli/agent/render.hpp"

#include <unistd.h>

#include "slipway/agent/origin/namespaces.hpp"
#include "slipway/agent/origin/workspaces.hpp"
#include "slipway/agent/preview.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/document/write/yaml_writer.hpp"

namespace slipway::cli {
namespace {

class RenderCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("FILE", files_,
                               "InitTemplates and InitTargets, or a template's text; - is standard input");
    command.option("--target", "NAME", target_, "Render this InitTarget's sources, not every template");
    command.option("--cluster-name", "NAME", cluster_name_, "The value of .ClusterName");
    command.option("--cluster-path", "PATH", cluster_path_, "The value of .ClusterPath");
    command.option("-n,--namespace", "NAME", taking_namespace(namespace_),
                   "Render for this namespace, not for a workspace");
    command.flag("--raw", raw_, "Print the rendered text as it is, and check nothing");
    add_environment_flag(command, allow_environment_);
    const auto take_format = [this](const std::string& text) {
      json_ = to_lower(text) != "text" && parse_choice(text, {"yaml", "json"}) == "json";
    };
    command.option("-o,--output", "yaml|json", take_format, "Format of the objects (default yaml)");
    command.example("slipway agent render templates.yaml --cluster-path root:org:team");
  }

  int run(const Context& context) const {
    if (files_.empty()) throw UsageError{"no file was named", "write: slipway agent render FILE..."};
    if (raw_ && json_) throw UsageError{"--raw prints text, and cannot go with -o json"};
    const Deadline deadline{context.interrupts.token()};
    const auto progress = context.console.progress();
    const agent::Assignment assignment{
        namespace_.empty() ? agent::workspace_context(cluster_name_, cluster_path_)
                           : agent::namespace_context(namespace_),
        namespace_,
        agent::read_sources(read_files(deadline), target_, namespace_, allow_environment_, progress)};
    try {
      context.console.print(render(assignment, progress, deadline));
    } catch (const Error& error) {
      if (!namespace_.empty() || !contains(error.message(), "field Namespace")) {
        throw;
      }
      throw Error{error.message(), "for a template that fills namespaces, give --namespace"};
    }
    return 0;
  }

 private:
  std::vector<agent::InputFile> read_files(const Deadline& deadline) const {
    constexpr auto limit = 256 * mebibyte;
    std::vector<agent::InputFile> files;
    files.reserve(files_.size());
    for (const auto& name : files_) {
      files.push_back(name == "-" ? agent::InputFile{"<stdin>", read_all(STDIN_FILENO, limit, deadline)}
                                  : agent::InputFile{name, read_file(name, limit, deadline)});
    }
    return files;
  }

  std::string render(const agent::Assignment& assignment, const Progress& progress,
                     const Deadline& deadline) const {
    std::vector<std::string> documents;
    if (raw_) {
      for (const auto& source : assignment.sources) {
        auto& text = documents.emplace_back(source->render_text(assignment.context, deadline));
        if (!text.ends_with('\n')) text += '\n';
      }
      return join(documents, "---\n");
    }
    const auto objects = agent::preview(assignment, progress, deadline);
    if (objects.empty()) progress.warning("nothing would be created");
    if (json_) return to_pretty_json(JsonObject{{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects}});
    for (const auto& object : objects) {
      documents.push_back(document::to_yaml(object, document::KeyOrder::given));
    }
    return join(documents, "---\n");
  }

  std::vector<std::string> files_;
  std::string target_;
  std::string cluster_name_ = "0123456789abcdef";
  std::string cluster_path_ = "root:example";
  std::string namespace_;
  bool raw_ = false;
  bool allow_environment_ = false;
  bool json_ = false;
};

}  // namespace

void add_environment_flag(Subcommand command, bool& allowed) {
  command.flag("--allow-template-env", allowed, "Let templates read this process's environment");
}

void add_agent_render_command(Subcommand agent) {
  declare<RenderCommand>(agent.add("render", "Print what templates would create, without a server"));
}

}  // namespace slipway::cli
