#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::package {

// The edits that turn one into the other. Swapping two neighbours is one.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] =
          std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

// "did you mean "src"?", or else all the choices.
inline std::string suggest(std::string_view word, std::span<const std::string_view> choices) {
  constexpr std::size_t kLongest = 40;
  std::string lower(word.substr(0, kLongest));
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const auto distance = [&](std::string_view choice) { return edit_distance(lower, choice); };
  const std::string_view nearest = std::ranges::min(choices, {}, distance);
  if (distance(nearest) <= 1 + (std::max(lower.size(), nearest.size()) / 4))
    return fmt::format("did you mean {:?}?", nearest);
  return fmt::format("the choices are {}", fmt::join(choices, ", "));
}

}  // namespace kiln::package
