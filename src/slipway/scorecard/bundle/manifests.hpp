#pragma once

#include <compare>
#include <list>

#include "slipway/scorecard/bundle/field.hpp"

namespace slipway::scorecard {

/// A group, a version and a kind.
struct Api {
  std::string group;
  std::string version;
  std::string kind;

  /// Of an entry in a ClusterServiceVersion's list of CRDs, whose name is "PLURAL.GROUP".
  static Api of_owned(const Field& entry);
  /// "cache.example.com/v1, Kind=Memcached".
  std::string to_string() const;

  auto operator<=>(const Api&) const = default;
};

/// One served or unserved version of a CRD.
struct CrdVersion {  // NOLINT(*-member-init): a Field cannot be left out
  Api api;
  Field crd;
  /// Absent if the version has none. It holds `openAPIV3Schema`.
  Field schema;
};

/// A custom resource that a ClusterServiceVersion gives as an example.
struct Example {
  Api api;
  std::string name;
  Json object;
};

/// The folder of a bundle that holds its ClusterServiceVersion (CSV), read as the Operator Lifecycle Manager
/// does.
class Manifests {
 public:
  /// Looks for that folder in and below `within`. Throws an `Error` with the file and line for what would
  /// stop the real loader: anything in the folder that is no manifest, or a CSV or CRD with a field of the
  /// wrong type.
  Manifests(const Path& root, const Path& within);

  const Path& folder() const { return folder_; }
  Field csv() const { return Field{csv_->root()}; }
  std::string csv_name() const { return csv()["metadata"]["name"].text(); }
  /// The entries of `spec.customresourcedefinitions.owned`.
  std::vector<Field> owned() const { return csv()["spec"]["customresourcedefinitions"]["owned"].elements(); }
  std::vector<Field> of_kind(std::string_view kind) const;
  std::vector<CrdVersion> crd_versions() const;
  /// The objects that OLM would not see, since their file starts with an empty document.
  const std::vector<Field>& after_empty_documents() const { return after_empty_documents_; }

  Field annotation(std::string_view key) const { return csv()["metadata"]["annotations"].at_key(key); }
  /// From the JSON in one of the CSV's annotations. Throws an `Error` with its file and line.
  std::vector<Example> examples(std::string_view key = "alm-examples") const;

 private:
  void load_folder(const Path& root, const Path& folder);
  void admit(const document::Document& manifest);

  Path folder_;
  std::list<document::Document> documents_;
  std::vector<Field> after_empty_documents_;
  const document::Document* csv_ = nullptr;
};

bool is_v1beta1(const Field& crd);

/// "text (what, FILE:LINE)".
std::string located(std::string_view text, std::string_view what, const Field& place);

}  // namespace slipway::scorecard
