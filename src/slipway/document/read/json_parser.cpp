#include <boost/json/basic_parser_impl.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "slipway/base/text/text.hpp"
#include "slipway/document/limits.hpp"
#include "slipway/document/read/parsers.hpp"
#include "slipway/document/scalars.hpp"

namespace slipway::document {
namespace {

using boost::system::error_code;

/// Passes Boost.JSON's events on to a builder, or with none only checks the syntax.
struct Handler {
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  TreeBuilder* builder = nullptr;
  int line = 1;
  std::string token;

  static bool on_document_begin(error_code&) { return true; }
  static bool on_document_end(error_code&) { return true; }
  static bool on_comment_part(std::string_view, error_code&) { return true; }
  static bool on_comment(std::string_view, error_code&) { return true; }

  bool on_object_begin(error_code&) const {
    return build([&] { builder->begin_mapping(line); });
  }
  bool on_array_begin(error_code&) const {
    return build([&] { builder->begin_list(line); });
  }
  bool on_object_end(std::size_t, error_code&) const {
    return build([&] { builder->end_container(); });
  }
  bool on_array_end(std::size_t, error_code&) const {
    return build([&] { builder->end_container(); });
  }

  bool on_key_part(std::string_view part, std::size_t, error_code&) { return collect(part); }
  bool on_string_part(std::string_view part, std::size_t, error_code&) { return collect(part); }
  bool on_number_part(std::string_view part, error_code&) { return collect(part); }

  bool on_key(std::string_view end, std::size_t, error_code&) { return add(Json(finish(end))); }
  bool on_string(std::string_view end, std::size_t, error_code&) { return add(Json(finish(end))); }
  bool on_int64(std::int64_t, std::string_view end, error_code&) { return add_number(finish(end)); }
  bool on_uint64(std::uint64_t, std::string_view end, error_code&) { return add_number(finish(end)); }
  bool on_double(double, std::string_view end, error_code&) { return add_number(finish(end)); }
  bool on_bool(bool value, error_code&) const {
    return build(
        [&] { builder->add_scalar(builder->wants_text() ? Json(to_json(value)) : Json(value), line); });
  }
  bool on_null(error_code&) const { return add(nullptr); }

  bool build(const auto& step) const {
    if (builder != nullptr) step();
    return true;
  }
  bool collect(std::string_view part) {
    token += part;
    return true;
  }
  std::string finish(std::string_view end) { return std::exchange(token, {}).append(end); }
  bool add(Json value) const {
    return build([&] { builder->add_scalar(std::move(value), line); });
  }
  /// From the text, because Boost 1.81 rounds some doubles wrongly.
  bool add_number(const std::string& text) const {
    return build([&] {
      auto number = builder->wants_text() ? Json(text) : parse_decimal(text);
      if (!number) builder->fail(line, "this number is too large");
      builder->add_scalar(std::move(*number), line);
    });
  }
};

/// Reads value after value. The parser gets a line at a time, which is how the handler knows the line.
class JsonStream {
 public:
  JsonStream(std::string_view text, TreeBuilder* builder) : rest_{text}, parser_{options()} {
    parser_.handler().builder = builder;
  }

  std::string_view rest() const { return trim(rest_); }
  int line() { return parser_.handler().line; }

  error_code read_value() {
    parser_.reset();
    error_code problem;
    while (!problem && !parser_.done()) {
      if (left_in_line_ == 0) left_in_line_ = std::min(rest_.find('\n'), rest_.size() - 1) + 1;
      const bool more = left_in_line_ < rest_.size();
      const auto used =
          parser_.write_some(more, rest_.data(), std::min(left_in_line_, rest_.size()), problem);
      rest_.remove_prefix(used);
      left_in_line_ -= used;
      if (left_in_line_ == 0 && more && !problem) ++parser_.handler().line;
    }
    return problem;
  }

 private:
  static boost::json::parse_options options() {
    boost::json::parse_options options;
    options.max_depth = max_nesting + 1;  // the builder refuses first, and says why
    return options;
  }

  std::string_view rest_;
  std::size_t left_in_line_ = 0;
  boost::json::basic_parser<Handler> parser_;
};

}  // namespace

bool is_json_stream(std::string_view text) {
  JsonStream stream{text, nullptr};
  return !stream.read_value() && (stream.rest().empty() || stream.rest().starts_with('{'));
}

void parse_json_stream(std::string_view text, TreeBuilder& builder, const TreeVisitor& visit) {
  for (JsonStream stream{text, &builder}; !stream.rest().empty();) {
    if (const auto problem = stream.read_value()) {
      builder.fail(stream.line(), fmt::format("not valid JSON: {}", problem.message()));
    }
    visit(builder.take());
  }
}

}  // namespace slipway::document
