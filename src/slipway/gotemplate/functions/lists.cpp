#include <algorithm>

#include "slipway/gotemplate/functions.hpp"
#include "slipway/gotemplate/runtime/numbers.hpp"
#include "slipway/gotemplate/runtime/strings.hpp"

namespace slipway::gotemplate {
namespace {

Value list_of(Values front, Values back = {}) {
  List list;
  list.expect(front.size() + back.size());
  list.add_all(front);
  list.add_all(back);
  return list.finish();
}

Value nil_list() {
  return {Values{}, Type::list};
}

bool is_among(const Value& wanted, Values items) {
  return std::any_of(items.begin(), items.end(), [&](const Value& item) { return deep_equal(wanted, item); });
}

Value has(Values in) {
  if (in[1].is_nil()) return false;
  if (!in[1].is_list()) throw wrong_type("a list", in[1]);
  return is_among(in[0], in[1].items());
}

Value rest(Values in) {
  return is_true(in[0]) ? Value{in[0].items().subspan(1), Type::list} : nil_list();
}

Value initial(Values in) {
  const auto items = in[0].items();
  return items.empty() ? nil_list() : Value{items.first(items.size() - 1), Type::list};
}

Value reverse(Values in) {
  List list;
  list.add_all(in[0].items());
  std::reverse(list.items().begin(), list.items().end());
  return list.finish();
}

Value compact(Values in) {
  List kept;
  spend(in[0].items().size());
  for (const auto& item : in[0].items()) {
    if (is_true(item)) kept.add(item);
  }
  return kept.finish();
}

Value unique(Values in) {
  List kept;
  for (const auto& item : in[0].items()) {
    if (!is_among(item, kept.items())) kept.add(item);
  }
  return kept.finish();
}

Value without(Values in) {
  List kept;
  for (const auto& item : in[0].items()) {
    if (!is_among(item, in.subspan(1))) kept.add(item);
  }
  return kept.finish();
}

Value slice(Values in) {
  const auto items = in[0].items();
  if (items.empty()) return {};
  const auto begin = in.size() > 1 ? to_integer(in[1]) : 0;
  const auto end = in.size() > 2 ? to_integer(in[2]) : std::ssize(items);
  check_bounds(begin, end, items.size());
  return {items.subspan(begin, end - begin), in[0].type()};
}

Value concatenate(Values in) {
  List all;
  for (const auto& list : in) all.add_all(list.items());
  return all.items().empty() ? nil_list() : all.finish();
}

Value chunk(Values in) {
  if (in[0].integer() < 1) throw Error{"the size must be at least 1"};
  List chunks;
  for (auto items = in[1].items(); !items.empty();) {
    const auto size = std::min<std::size_t>(in[0].integer(), items.size());
    chunks.add({items.first(size), Type::list});
    items = items.subspan(size);
  }
  return chunks.finish(Type::list_list);
}

Value sort_as_strings(Values in) {
  if (in[0].is(Type::string_list) && !is_true(in[0])) return in[0];
  auto strings = as_strings(in[0].is_list() ? in[0] : as_string(in[0]));
  std::sort(strings.items().begin(), strings.items().end(), [](const Value& left, const Value& right) {
    spend();
    spend_on(left.text());
    return left.text() < right.text();
  });
  return strings.finish(Type::string_list);
}

}  // namespace

Functions list_functions() {
  return {
      {"list", "a*", [](Values in) { return list_of(in); }, "tuple"},
      {"append", "la", [](Values in) { return list_of(in[0].items(), in.subspan(1)); },
       "mustAppend push mustPush"},
      {"prepend", "la", [](Values in) { return list_of(in.subspan(1), in[0].items()); }, "mustPrepend"},
      {"first", "l", [](Values in) { return is_true(in[0]) ? in[0].items().front() : Value{}; }, "mustFirst"},
      {"last", "l", [](Values in) { return is_true(in[0]) ? in[0].items().back() : Value{}; }, "mustLast"},
      {"rest", "l", rest, "mustRest"},
      {"initial", "l", initial, "mustInitial"},
      {"reverse", "l", reverse, "mustReverse"},
      {"compact", "l", compact, "mustCompact"},
      {"uniq", "l", unique, "mustUniq"},
      {"without", "la*", without, "mustWithout"},
      {"has", "aa", has, "mustHas"},
      {"slice", "la*", slice, "mustSlice"},
      {"concat", "l*", concatenate},
      {"chunk", "il", chunk, "mustChunk"},
      {"sortAlpha", "a", sort_as_strings},
  };
}

}  // namespace slipway::gotemplate
