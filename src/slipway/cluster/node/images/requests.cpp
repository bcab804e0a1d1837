#include "slipway/cluster/node/images/requests.hpp"

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/cluster/node/images/keeper.hpp"

namespace slipway::cluster {
namespace {

std::vector<NodeImage> ask_about_images(const Directory& directory, std::string_view type,
                                        JsonObject question, const Deadline& deadline) {
  const auto answer = ask_about_nodes(directory, type, std::move(question), "images", deadline);
  std::vector<NodeImage> images;
  for (const auto& each : answer.fields().objects("images")) images.push_back(NodeImage::from(each));
  return images;
}

std::vector<NodeImage> remove_as_asked(ImageKeeper& keeper, const Fields& request, const Deadline& deadline) {
  std::vector<oci::Reference> names;
  for (const auto& name : request.texts("names")) names.push_back(oci::Reference::parse(name));
  return keeper.remove(names, request.flag("force"), deadline);
}

}  // namespace

std::vector<NodeImage> ask_for_images(const Directory& directory, const Deadline& deadline) {
  return ask_about_images(directory, "list-images", {}, deadline);
}

std::vector<NodeImage> ask_to_remove(const Directory& directory, const std::vector<oci::Reference>& names,
                                     bool force, const Deadline& deadline) {
  JsonArray texts;
  for (const auto& name : names) texts.emplace_back(name.to_string());
  return ask_about_images(directory, "remove-images", {{"names", texts}, {"force", force}}, deadline);
}

void ask_to_unpack(const Directory& directory, const std::vector<std::string>& names,
                   const Deadline& deadline) {
  ask_about_nodes(directory, "unpack-images", {{"names", to_json_array(names)}}, "done", deadline);
}

bool is_about_images(const Message& request) {
  return is_one_of(request.type, {"list-images", "remove-images", "unpack-images"});
}

Message answer_about_images(ImageKeeper& keeper, ImageSupply& supply, const Message& request,
                            const Deadline& deadline) {
  if (request.type == "unpack-images") {
    supply.unpack(request.fields().texts("names"), deadline);
    return {"done"};
  }
  JsonArray images;
  for (const auto& each : request.type == "list-images"
                              ? keeper.list(deadline)
                              : remove_as_asked(keeper, request.fields(), deadline)) {
    images.emplace_back(each.to_json());
  }
  return {"images", JsonObject{{"images", images}}};
}

}  // namespace slipway::cluster
