#include "slipway/components/stand_ins.hpp"

#include "slipway/document/fields.hpp"

namespace slipway::components {
namespace {

constexpr auto description_file = ".slipway-stand-ins.json";

}  // namespace

std::optional<StandIns> StandIns::in(const Path& directory) {
  if (!path_exists(directory / description_file)) return std::nullopt;
  const auto json = parse_json(read_file(directory / description_file));
  const Fields fields{json};
  return StandIns{fields.text("kubernetesVersion"), fields.text_map("programs")};
}

void StandIns::write(const Path& directory, const Path& slipway) const {
  make_private_directories(directory);
  write_file(directory / description_file, to_pretty_json(to_json()));
  for (const auto name : stand_in_names) write_link(directory / name, slipway);
}

Json StandIns::to_json() const {
  return JsonObject{{"kubernetesVersion", kubernetes_version}, {"programs", to_json_object(programs)}};
}

}  // namespace slipway::components
