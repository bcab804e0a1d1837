#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace slipway::document {

/// Compares an item of the sequence before with one of the sequence after, by their positions.
using SameItem = std::function<bool(std::size_t, std::size_t)>;

/// A shortest way from one sequence to another, given their lengths: ' ' keeps an item, '-' removes one and
/// '+' adds one. Past some thousands of edits it replaces everything.
std::string edit_script(std::size_t before, std::size_t after, const SameItem& same);

}  // namespace slipway::document
