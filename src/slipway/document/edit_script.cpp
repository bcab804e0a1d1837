#include "slipway/document/edit_script.hpp"

#include <algorithm>
#include <vector>

namespace slipway::document {
namespace {

// The search takes memory by the square of the edits.
constexpr int most_edits = 3000;

/// Myers' search. Diagonal k holds the points where x - y = k, x counting items before and y items after.
class EditSearch {
 public:
  std::string run(int before, int after, const SameItem& same) {
    for (int edits = 0; edits <= most_edits; ++edits) {
      furthest_.emplace_back(edits + 1);
      for (int k = -edits; k <= edits; k += 2) {
        int x = start_of(edits, k);
        while (x < before && x - k < after && same(x, x - k)) ++x;
        furthest_[edits][(k + edits) / 2] = x;
        if (x == before && x - k == after) return trace_back(edits, k);
      }
    }
    return std::string(before, '-').append(after, '+');
  }

 private:
  int reach(int edits, int k) const { return furthest_[edits][(k + edits) / 2]; }

  bool came_by_insertion(int edits, int k) const {
    return k == -edits || (k != edits && reach(edits - 1, k - 1) < reach(edits - 1, k + 1));
  }

  int start_of(int edits, int k) const {
    if (edits == 0) return 0;
    return came_by_insertion(edits, k) ? reach(edits - 1, k + 1) : reach(edits - 1, k - 1) + 1;
  }

  std::string trace_back(int edits, int k) const {
    std::string script;
    for (;; --edits) {
      script.append(reach(edits, k) - start_of(edits, k), ' ');
      if (edits == 0) break;
      const bool inserted = came_by_insertion(edits, k);
      script += inserted ? '+' : '-';
      k += inserted ? 1 : -1;
    }
    std::ranges::reverse(script);
    return script;
  }

  std::vector<std::vector<int>> furthest_;  ///< The largest x, by number of edits and diagonal.
};

}  // namespace

std::string edit_script(std::size_t before, std::size_t after, const SameItem& same) {
  return EditSearch{}.run(static_cast<int>(before), static_cast<int>(after), same);
}

}  // namespace slipway::document
