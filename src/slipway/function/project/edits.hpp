#pragma once

#include "slipway/function/project/project.hpp"

// The changes that commands make to a func.yaml. Removing what is not there is an `Error`.
namespace slipway::function::edits {

/// `path` is like "deploy.serviceAccountName". An empty text or `false` removes the key, as func leaves those
/// out.
Project::Edit set(std::string_view path, Json value);
/// An empty value removes it.
Project::Edit annotate(std::string key, std::string value);

/// These replace an entry of the same name.
Project::Edit set_variable(NamedValue variable);
Project::Edit set_label(NamedValue label);
/// An entry without a name is known by its value.
Project::Edit remove_variable(std::string name);
Project::Edit remove_label(std::string key);

Project::Edit add_volume(const Volume& volume);
Project::Edit remove_volume(std::string path);

/// The filters join those of the broker's entry, if there is one.
Project::Edit subscribe(Subscription subscription);

}  // namespace slipway::function::edits
