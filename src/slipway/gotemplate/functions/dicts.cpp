#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/strings.hpp"

namespace slipway::gotemplate {
namespace {

Value make_dict(Values in) {
  auto& dict = Dict::make();
  for (std::size_t at = 0; at < in.size(); at += 2) {
    dict.set(as_string(in[at]).text(), at + 1 < in.size() ? in[at + 1] : "");
  }
  return dict;
}

Value get(Values in) {
  const auto* found = in[0].dict().find(in[1].text());
  return found != nullptr ? *found : "";
}

Value set(Values in) {
  check_arguments("d", in.first(1));  // a missing dict, which others take as empty, will not do
  in[0].dict().set(in[1].text(), in[2]);
  return in[0];
}

Value unset(Values in) {
  in[0].dict().erase(in[1].text());
  return in[0];
}

Value pluck(Values in) {
  List values;
  for (const auto& dict : in.subspan(1)) {
    if (const auto* found = dict.dict().find(in[0].text())) values.add(*found);
  }
  return values.finish();
}

Value keys(Values in) {
  List all;
  for (const auto& dict : in) {
    for (const auto& entry : dict.dict().entries()) all.add(entry.first);
  }
  return all.finish(Type::string_list);
}

Value values(Values in) {
  List all;
  for (const auto& entry : in[0].dict().entries()) all.add(entry.second);
  return all.finish();
}

Value pick(Values in) {
  auto& picked = Dict::make();
  for (const auto& key : in.subspan(1)) {
    if (const auto* found = in[0].dict().find(key.text())) picked.set(key.text(), *found);
  }
  return picked;
}

Value omit(Values in) {
  auto& kept = Dict::make();
  for (const auto& [key, value] : in[0].dict().entries()) kept.set(key, value);
  for (const auto& key : in.subspan(1)) kept.erase(key.text());
  return kept;
}

/// Takes keys, then a default, then the dict.
Value dig(Values in) {
  const auto path = in.first(in.size() - 2);
  check_arguments("s*", path);
  auto value = in.back();
  for (const auto& key : path) {
    if (!value.is(Type::dict)) throw wrong_type("a dict", value);
    const auto* found = value.dict().find(key.text());
    if (found == nullptr) return in[path.size()];
    value = *found;
  }
  return value;
}

void merge_into(Dict& target, const Dict& source, bool overwrite) {
  const Nested nested;
  claim(source.size(), sizeof(Value) * 2);  // the copy lives while the merge goes deeper
  for (const auto& [key, value] : source.entries()) {
    const auto* found = target.find(key);
    const auto old = found != nullptr ? *found : Value{};
    if (old.is_dict() && value.is_dict()) {
      merge_into(old.dict(), value.dict(), overwrite);
      if (is_true(old)) continue;
    }
    if (overwrite || (!is_true(old) && !value.is_nil())) target.set(key, value);
  }
}

Value merge(Values in, bool overwrite) {
  for (const auto& source : in.subspan(1)) merge_into(in[0].dict(), source.dict(), overwrite);
  return in[0];
}

Value copy_of(const Value& value) {
  const Nested nested;
  spend();
  if (value.is_dict()) {
    auto& copy = Dict::make();
    claim(value.dict().size(), sizeof(Value) * 2);
    for (const auto& [key, item] : value.dict().entries()) copy.set(key, copy_of(item));
    return {copy, value.type()};
  }
  if (!value.is_list() || value.items().empty()) return value;
  List copy;
  for (const auto& item : value.items()) copy.add(copy_of(item));
  return copy.finish(value.type());
}

Value deep_copy(Values in) {
  if (in[0].is_nil()) throw wrong_type("something to copy", in[0]);
  return copy_of(in[0]);
}

}  // namespace

Functions dict_functions() {
  return {
      {"dict", "a*", make_dict},
      {"get", "ds", get},
      {"set", "asa", set},
      {"unset", "ds", unset},
      {"hasKey", "ds", [](Values in) -> Value { return in[0].dict().find(in[1].text()) != nullptr; }},
      {"pluck", "sd*", pluck},
      {"keys", "d*", keys},
      {"values", "d", values},
      {"pick", "ds*", pick},
      {"omit", "ds*", omit},
      {"dig", "aaaa*", dig},
      {"merge", "dd*", [](Values in) { return merge(in, false); }, "mustMerge"},
      {"mergeOverwrite", "dd*", [](Values in) { return merge(in, true); }, "mustMergeOverwrite"},
      {"deepCopy", "a", deep_copy, "mustDeepCopy"},
  };
}

}  // namespace slipway::gotemplate
