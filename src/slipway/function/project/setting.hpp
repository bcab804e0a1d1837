#pragma once

#include "slipway/document/edit/yaml_editor.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/function/project/schema.hpp"

namespace slipway::function {

/// Gathers all that is wrong with a file of settings, each with its line and key.
class Complaints {
 public:
  /// `written` is the file as it is on the disk, before any migration. Without it no line is given.
  Complaints(const document::Document* written, Progress progress)
      : written_{written}, progress_{std::move(progress)} {}

  void refuse(const document::YamlPath& path, std::string_view problem);
  void warn(const document::YamlPath& path, std::string_view problem) const;
  void throw_if_any() const;

 private:
  std::string describe(const document::YamlPath& path, std::string_view problem) const;

  const document::Document* written_;
  Progress progress_;
  std::vector<std::string> refusals_;
};

/// A place in a file of settings that was read with its scalars as text. One that is absent, or refused,
/// reads as empty.
class Setting {
 public:
  Setting(const Json& value, Complaints& complaints, document::YamlPath path = {})
      : value_{&value}, complaints_{&complaints}, path_{std::move(path)} {}

  /// Refuses values of the wrong shape, here and below, and warns of unknown keys.
  void check_shape(const Field& field) const;

  Setting operator[](std::string_view key) const;
  std::vector<Setting> elements() const;
  bool exists() const { return !value_->is_null(); }
  /// Also an empty text, list or mapping.
  bool is_empty() const;

  std::string text() const { return text_at(*value_, {}); }
  /// `expected` completes "is not...".
  std::string text(bool (*fits)(std::string_view), std::string_view expected) const;
  /// In any letter case.
  std::string choice(const std::vector<std::string>& choices) const;
  bool flag() const;
  std::optional<std::int64_t> count() const;
  std::optional<double> number(double least, double most) const;
  StringMap texts() const;

  void refuse(std::string_view problem) const { complaints_->refuse(path_, problem); }
  void warn(std::string_view problem) const { complaints_->warn(path_, problem); }
  /// Refuses it if it is empty.
  const Setting& required() const;

 private:
  Setting below(const Json& value, document::YamlPath::value_type step) const;
  void check_members(const Field& field) const;
  bool has_shape(bool fits, std::string_view expected) const;

  const Json* value_;
  Complaints* complaints_;
  document::YamlPath path_;
};

/// The one document of a file, with its scalars as text. Nothing if it is empty. Throws `Error`.
std::optional<document::Document> read_settings(std::string bytes, const std::string& file);

}  // namespace slipway::function
