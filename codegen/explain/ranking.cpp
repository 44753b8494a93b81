#include "codegen/explain/ranking.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace kiln::codegen {
namespace {

// A remark is trivial if all the remarks of its kind lose less than this share of the kernel's time, or if it loses
// less than this share of what the worst remark does.
constexpr double kTrivialShare = 0.1;
constexpr double kHotShare = 0.1;
constexpr double kLikelyCauseShare = 0.3;  // Of a hot line's time.
constexpr std::size_t kMaxLines = 10;

using Shares = std::map<LineId, double>;

struct Weighed {
  const Remark* remark;
  const Remark::Cost* cost;
  double loss;  // The share of the kernel's time that its cause wastes.
};

double share_of(const Shares& shares, LineId line) {
  const auto found = shares.find(line);
  return found != shares.end() ? found->second : 0;
}

Shares normalised(Shares amounts) {
  double total = 0;
  for (const auto& [line, amount] : amounts) total += amount;
  for (auto& [line, amount] : amounts) amount = total > 0 ? amount / total : 0;
  return amounts;
}

// The model divides a line's share between its remarks and its plain work. The worst remark comes first.
std::vector<Weighed> weigh(const Transcript& transcript, const Shares& costs, const Shares& shares) {
  std::vector<Weighed> weighed;
  for (const auto& [remark, cost] : transcript.remarks) {
    double loss = cost.extra > 0 ? share_of(shares, remark.line) * cost.extra / costs.at(remark.line) : 0;
    for (const auto& [line, part] : cost.idling.lines) loss += cost.idling.share * part * share_of(shares, line);
    weighed.push_back({&remark, &cost, loss});
  }
  std::ranges::stable_sort(weighed, std::greater(), &Weighed::loss);
  return weighed;
}

// `hot` has the shares of the lines that must get some remark. A likely cause serves them better than none.
void drop_trivial(std::vector<Weighed>& weighed, const Shares& hot) {
  if (weighed.empty()) return;
  std::map<Remark::Kind, double> by_kind;
  for (const Weighed& each : weighed) by_kind[each.remark->kind] += each.loss;
  const double worst = weighed.front().loss;
  std::erase_if(weighed, [&](const Weighed& each) {
    const auto line = hot.find(each.remark->line);
    if (line != hot.end() && each.loss >= kLikelyCauseShare * line->second) return false;
    return by_kind[each.remark->kind] < kTrivialShare || each.loss < kTrivialShare * worst;
  });
}

}  // namespace

Ranking rank(const Transcript& transcript, const Shares& samples, bool keeps_trivial) {
  if (!transcript.workload) return {};
  Shares costs = transcript.workload->plain_costs();
  for (const auto& [remark, cost] : transcript.remarks) costs[remark.line] += cost.extra;
  const Shares shares = normalised(samples.empty() ? costs : samples);
  std::vector<Weighed> weighed = weigh(transcript, costs, shares);
  std::vector<Weighed> serious = weighed;
  Shares hot = normalised(samples);
  std::erase_if(hot, [](const auto& entry) { return entry.second < kHotShare; });
  drop_trivial(serious, hot);

  std::map<LineId, RankedLine> lines;
  const auto ranked = [&](LineId line) -> RankedLine& {
    return lines.try_emplace(line, RankedLine{line, share_of(shares, line)}).first->second;
  };
  std::set<LineId> explained;
  for (const Weighed& each : serious) explained.insert(each.remark->line);
  std::set<LineId> claimed;
  for (const Weighed& each : serious) {
    RankedLine& outer = ranked(each.remark->line);
    for (const auto& [line, part] : each.cost->idling.lines) {
      if (explained.contains(line) || !claimed.insert(line).second) continue;
      outer.share += part * share_of(shares, line);
      outer.inner_share += part * share_of(shares, line);
    }
  }
  for (const auto& [line, share] : hot) {
    if (explained.contains(line)) continue;
    const char* text = line.line == 0 ? "this is code that the compiler added or moved, such as its loops over cubes"
                       : claimed.contains(line) ? "its time also counts for the loop or branch around it"
                                                : "kiln knows of no cause, so this may be the work that the line needs";
    ranked(line).remarks.push_back({line, Remark::Kind::hot, text});
  }
  for (const Weighed& each : keeps_trivial ? weighed : serious)
    ranked(each.remark->line).remarks.push_back(*each.remark);

  Ranking ranking{.dropped = transcript.remarks.size()};
  for (auto& [line, each] : lines) ranking.lines.push_back(std::move(each));
  std::ranges::stable_sort(ranking.lines, std::greater(), &RankedLine::share);
  if (!keeps_trivial && ranking.lines.size() > kMaxLines) ranking.lines.resize(kMaxLines);
  for (const RankedLine& line : ranking.lines) {
    for (const Remark& remark : line.remarks) ranking.dropped -= remark.kind != Remark::Kind::hot ? 1 : 0;
  }
  return ranking;
}

}  // namespace kiln::codegen
