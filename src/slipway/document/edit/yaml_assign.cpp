#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/document/edit/yaml_edits.hpp"
#include "slipway/document/edit/yaml_layout.hpp"
#include "slipway/document/edit/yaml_splicer.hpp"
#include "slipway/document/edit/yaml_steps.hpp"

namespace slipway::document {
namespace {

using Form = YamlNode::Form;
using Place = YamlLayout::Place;

/// What surrounds an entry.
struct Context {
  Place place;
  bool in_flow;
};

/// Visits unchanged nodes too, because an alias among them may have lost its meaning.
class Assigner {
 public:
  Assigner(const Source& source, const YamlNode& root)
      : source_{source}, layout_{source, root}, out_{source} {}

  std::string run(const YamlEntry& document, const Json& wanted) {
    if (document.node.begin == document.node.end) {
      out_.insert_lines(document.begin, layout_.block(wanted, Place::document, 0));
    } else {
      edit(document, wanted, {Place::document, false});
    }
    return out_.finish();
  }

 private:
  void edit(const YamlEntry& entry, const Json& wanted, Context context) {
    if (!stands_for(entry.key, entry.key.value)) {
      out_.replace(entry.key.begin, entry.key.end, layout_.key(entry.name, context.in_flow));
    }
    note_anchor(entry.key, entry.key.value);

    const auto& node = entry.node;
    if (can_edit_entries(node, wanted)) {
      edit_entries(node, wanted, context.in_flow || node.form == Form::flow);
    } else if (!stands_for(node, wanted)) {
      return context.in_flow ? replace_in_flow(entry, wanted)
                             : replace_in_block(entry, wanted, context.place);
    }
    note_anchor(node, wanted);
  }

  bool stands_for(const YamlNode& node, const Json& value) const {
    if (node.form != Form::alias) return node.value == value;
    return anchors_.contains(node.anchor) && *anchors_.at(node.anchor) == value;
  }

  void note_anchor(const YamlNode& node, const Json& value) {
    if (node.form != Form::alias && !node.anchor.empty()) anchors_[node.anchor] = &value;
  }

  static bool can_edit_entries(const YamlNode& node, const Json& wanted) {
    if (node.entries.empty()) return false;
    if (node.value == wanted) return true;
    return !node.cramped && node.value.kind() == wanted.kind() && has_entries(wanted);
  }

  void edit_entries(const YamlNode& node, const Json& wanted, bool in_flow) {
    const auto steps = plan_steps(node, wanted, anchors_);
    const Context context{wanted.is_object() ? Place::member : Place::element, in_flow};
    const auto has_own_lines = [&](const YamlEntry& entry) {
      return source_.starts_line(entry.begin) &&
             (trim(source_.rest(entry.end)).empty() || source_.comment_follows(entry.end));
    };
    const auto stays = [](const Step& step) { return step.entry != nullptr && step.wanted != nullptr; };
    if (std::ranges::all_of(steps, stays)) {
      for (const auto& step : steps) edit(*step.entry, *step.wanted, context);
    } else if (!in_flow || std::ranges::all_of(node.entries, has_own_lines)) {
      edit_lines(node, steps, context);
    } else {
      edit_run(node, steps, context);
    }
  }

  /// For a collection whose entries each have lines of their own.
  void edit_lines(const YamlNode& node, const std::vector<Step>& steps, Context context) {
    const auto& first = node.entries.front();
    const auto column = source_.column(first.begin);
    const auto indentation = source_.between(first.begin - column, first.begin);
    const bool ends_in_comma = node.entries.back().end > node.entries.back().node.end;
    auto left = std::ranges::count_if(steps, [](const Step& step) { return step.wanted != nullptr; });
    auto gap = top_of(source_, node, first);
    for (const auto& [entry, wanted, name] : steps) {
      if (entry != nullptr) gap = bottom_of(source_, *entry);
      if (wanted == nullptr) {
        out_.remove_lines(entry->begin, entry->end);
        continue;
      }
      const std::string comma = context.in_flow && (--left > 0 || ends_in_comma) ? "," : "";
      if (entry != nullptr) {
        edit(*entry, *wanted, context);
        if (comma.empty() == (entry->end > entry->node.end)) out_.replace(entry->node.end, entry->end, comma);
      } else if (context.in_flow) {
        out_.insert_lines(gap, std::string{indentation} +
                                   layout_.flow_entry(name, *wanted, context.place, column) + comma + '\n');
      } else {
        out_.insert_lines(gap, layout_.block_entry(name, *wanted, context.place, column));
      }
    }
  }

  /// For a flow collection whose entries share lines.
  void edit_run(const YamlNode& node, const std::vector<Step>& steps, Context context) {
    out_.copy_to(node.entries.front().begin);
    const Step* previous = nullptr;
    for (const auto& step : steps) {
      if (step.wanted == nullptr) continue;
      const bool were_neighbours =
          previous != nullptr && previous->entry != nullptr && previous->entry + 1 == step.entry;
      if (previous != nullptr && !were_neighbours) out_.write(", ");
      if (step.entry != nullptr) {
        if (!were_neighbours) out_.skip_to(step.entry->begin);
        edit(*step.entry, *step.wanted, context);
        out_.copy_to(step.entry->node.end);
      } else {
        out_.write(layout_.flow_entry(step.name, *step.wanted, context.place, 0));
      }
      previous = &step;
    }
    out_.skip_to(node.entries.back().node.end);
  }

  void replace_in_flow(const YamlEntry& entry, const Json& wanted) {
    const auto indentation = source_.starts_line(entry.begin) ? source_.column(entry.begin) : 0;
    replace_in_line(entry.node, wanted, layout_.flow(wanted, entry.node.style, indentation));
  }

  /// Keeps the anchor, and a tag that does not bear on the value.
  void replace_in_line(const YamlNode& node, const Json& wanted, std::string_view text) {
    const bool tag_fits = node.tag.empty() || (node.tag.starts_with('!') && wanted.is_string());
    const auto begin = tag_fits ? node.content : node.begin;
    out_.replace(begin, node.end, std::string{begin == node.end ? " " : ""}.append(text));
    if (tag_fits) note_anchor(node, wanted);
  }

  void replace_in_block(const YamlEntry& entry, const Json& wanted, Place place) {
    const auto& node = entry.node;
    const auto text = layout_.block(wanted, place, source_.column(entry.begin), node.style);
    const auto [head, lines, _] = cut(text, "\n");
    if (node.head_end == node.end && !has_entries(wanted) && lines.empty()) {
      return replace_in_line(node, wanted, trim(head));
    }

    // The new head goes before the comment of the first line, and the other lines after it.
    const bool follows_indicator = node.begin <= source_.line_end(entry.indicator_end);
    auto head_end = follows_indicator ? node.head_end : entry.indicator_end;
    if (follows_indicator && node.head_end == node.begin && !node.entries.empty()) {
      head_end = source_.line_end(node.entries.front().end);
    }
    out_.replace(entry.indicator_end, head_end, head);
    out_.insert_lines(source_.next_line(head_end), lines);

    if (!follows_indicator && node.head_end > node.begin) {
      out_.remove_up_to_comment(node.begin, node.head_end);
    }
    if (is_block(node.style)) out_.remove_lines(source_.next_line(node.head_end), node.end);
    if (node.form != Form::block) return;
    for (const auto& old : node.entries) out_.remove_lines(old.begin, old.end);
  }

  Source source_;
  YamlLayout layout_;
  YamlSplicer out_;
  Anchors anchors_;
};

}  // namespace

std::string with_value(const Source& source, const Json& wanted) {
  const auto document = outline(source.text);
  return Assigner{source, document.node}.run(document, wanted);
}

}  // namespace slipway::document
