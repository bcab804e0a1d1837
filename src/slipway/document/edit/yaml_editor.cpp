#include "slipway/document/edit/yaml_editor.hpp"

#include <fmt/core.h>

#include <limits>

#include "slipway/document/edit/yaml_edits.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::document {
namespace {

struct Reading {
  Json value;
  int line = std::numeric_limits<int>::max();
};

Reading read_only_document(std::string bytes, const std::string& file) {
  Reading reading;
  read_documents(std::move(bytes), file, {}, [&](const Node& node) {
    if (!reading.value.is_null()) {
      throw error_at(node.location(), "a second document starts here", "keep one document in this file");
    }
    reading = {node.value(), node.location().line};
  });
  return reading;
}

/// 2.0 reads back as 2.
void narrow_numbers(Json& value) {
  if (value.is_double()) {
    value = narrowed(value.get_double());
  } else if (value.is_array()) {
    for (auto& element : value.get_array()) narrow_numbers(element);
  } else if (value.is_object()) {
    for (auto& member : value.get_object()) narrow_numbers(member.value());
  }
}

std::string describe(const YamlPath& path) {
  std::string text;
  for (const auto& part : path) {
    const auto* key = std::get_if<std::string>(&part);
    text +=
        key != nullptr ? (text.empty() ? "" : ".") + *key : fmt::format("[{}]", std::get<std::size_t>(part));
  }
  return text;
}

}  // namespace

YamlEditor::YamlEditor(std::string bytes, std::string file) : name_{std::move(file)} {
  auto reading = read_only_document(bytes, name_);
  file_ = YamlFile{std::move(bytes), reading.line};
  value_ = std::move(reading.value);
}

void YamlEditor::assign(const Json& wanted) {
  auto readable = wanted;
  narrow_numbers(readable);
  if (readable != value_) {
    change(readable, [&](const Source& source) { return with_value(source, readable); });
  }
}

void YamlEditor::move(const YamlPath& from, const YamlPath& to) {
  Json wanted;
  try {
    wanted = after_move(value_, from, to);
  } catch (Error& error) {
    error.add_context(fmt::format("{}: cannot move {} to {}", name_, describe(from), describe(to)));
    throw;
  }
  change(wanted, [&](const Source& source) { return with_move(source, value_, from, to); });
}

std::string YamlEditor::bytes() const {
  return file_.bytes();
}

void YamlEditor::change(const Json& wanted, const std::function<std::string(const Source&)>& edit) {
  const auto refusal = [&] {
    return Error{fmt::format("{}: cannot change this file so that it reads as wanted", name_),
                 "make the change by hand"};
  };
  auto changed = file_;
  Json value;
  try {
    changed.set_document(edit(file_.document()));
    value = read_only_document(changed.bytes(), name_).value;
  } catch (const Error&) {
    throw refusal();
  }
  if (value != wanted) throw refusal();
  file_ = std::move(changed);
  value_ = std::move(value);
}

}  // namespace slipway::document
