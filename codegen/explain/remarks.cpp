#include "codegen/explain/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "codegen/explain/costs.hpp"
#include "ir/analysis/plane_probe.hpp"
#include "ir/passes/expand_for_loops.hpp"

namespace kiln::codegen {
namespace {

using ir::Basis;
using ir::Id;
using ir::Op;
using Kind = Remark::Kind;

constexpr std::uint32_t kBanks = 32;
constexpr std::uint32_t kBankBytes = 4;
constexpr std::uint32_t kWidestAccess = 16;
constexpr double kUpdatesOfContendedElement = 4;
constexpr std::uint32_t kFewSegments = 3;  // Such as the two rows of a square cube.

bool has_lane(std::uint64_t mask, std::size_t lane) { return (mask >> lane & 1) != 0; }

// The worst that one node did, in any plane and on any trip.
struct Behaviour {
  bool follows_data = false;
  std::uint32_t cost = 0;     // Segments or turns. 0 if the access was as good as can be.
  std::uint32_t least = 0;    // The segments that a whole plane of neighbours would take.
  std::int64_t step = 0;      // In elements, between the first two units that differ.
  bool has_jumps = false;     // Whether a unit's element is not beside the one before.
  std::uint32_t meeting = 0;  // How many units update one element with an atomic.
  std::uint64_t parted_planes = 0;
  std::uint64_t last_parted = UINT64_MAX;
};

class Watcher final : public ir::ProbeObserver {
 public:
  Watcher(const ir::Function& function, GpuModel model) : function_(&function), model_(model) {}

  void at_branch(Id branch, const ir::PlaneValue& condition) override {
    if (std::has_single_bit(condition.active)) return;
    Behaviour& seen = behaviours[branch];
    seen.follows_data |= condition.basis == Basis::data;
    const std::vector<std::int64_t> outcomes = active_values(condition, 0, model_.plane_dim);
    if (std::ranges::min(outcomes) != std::ranges::max(outcomes) && std::exchange(seen.last_parted, plane) != plane)
      ++seen.parted_planes;
  }

  void at_access(Id access, const ir::PlaneValue& index) override {
    if (std::has_single_bit(index.active)) return;
    Behaviour& seen = behaviours[access];
    if (index.basis == Basis::data) {
      seen.follows_data = true;
      return;
    }
    const ir::Resource& array = (*function_)[(*function_)[access].resource()];
    const std::vector<std::int64_t> indices = active_values(index, 0, model_.plane_dim);
    if (is_atomic((*function_)[access].op)) {
      for (const std::int64_t element : indices)
        seen.meeting = std::max(seen.meeting, static_cast<std::uint32_t>(std::ranges::count(indices, element)));
    }
    const std::uint32_t bytes = array.type.bytes();
    const auto least = static_cast<std::uint32_t>(segments_for(model_.plane_dim * bytes));
    std::uint32_t cost = 0;
    if (array.space == ir::Space::shared) {
      if (const std::uint32_t turns = count_turns(index, bytes); turns > 1) cost = turns;
    } else if (array.space == ir::Space::buffer) {
      if (const std::uint32_t segments = count_segments(indices, bytes);
          segments >= 2 * least && segments > kFewSegments)
        cost = segments;
    }
    if (cost <= seen.cost) return;
    const auto jump = std::ranges::adjacent_find(indices, std::not_equal_to());
    seen.cost = cost;
    seen.least = least;
    seen.step = jump == indices.end() ? 0 : std::abs(jump[1] - jump[0]);
    const auto are_apart = [](std::int64_t a, std::int64_t b) { return std::abs(b - a) > 1; };
    seen.has_jumps = std::ranges::adjacent_find(indices, are_apart) != indices.end();
  }

  std::uint64_t plane = 0;
  std::map<Id, Behaviour> behaviours;

 private:
  // An index that has wrapped lies just before the array.
  static std::vector<std::int64_t> active_values(const ir::PlaneValue& value, std::size_t first, std::size_t count) {
    std::vector<std::int64_t> values;
    for (std::size_t lane = first; lane < std::min(first + count, value.lanes.size()); ++lane) {
      if (has_lane(value.active, lane)) values.push_back(static_cast<std::int32_t>(value.lanes[lane]));
    }
    return values;
  }

  [[nodiscard]] std::int64_t segments_for(std::uint64_t bytes) const {
    return static_cast<std::int64_t>((bytes + model_.segment_bytes - 1) / model_.segment_bytes);
  }

  // At the best alignment, since that depends on the launch.
  [[nodiscard]] std::uint32_t count_segments(std::vector<std::int64_t> indices, std::int64_t bytes) const {
    std::ranges::sort(indices);
    std::int64_t segments = 0;
    std::int64_t covered = INT64_MIN;
    for (const std::int64_t index : indices) {
      const std::int64_t first = std::max(index * bytes, covered);
      const std::int64_t more = segments_for(std::max<std::int64_t>(((index + 1) * bytes) - first, 0));
      segments += more;
      covered = first + (more * model_.segment_bytes);
    }
    return static_cast<std::uint32_t>(segments);
  }

  // The banks serve as many units at a time as fill them. Units that share a word share its turn.
  [[nodiscard]] std::uint32_t count_turns(const ir::PlaneValue& index, std::uint32_t bytes) const {
    const std::uint32_t piece = std::clamp(1U << std::countr_zero(bytes), kBankBytes, kWidestAccess);
    const std::uint32_t together = kBanks * kBankBytes / piece;
    std::size_t turns = 0;
    for (std::uint32_t first = 0; first < model_.plane_dim; first += together) {
      std::array<std::set<std::uint64_t>, kBanks> banks;
      for (const std::int64_t element : active_values(index, first, together)) {
        const std::uint64_t word = static_cast<std::uint64_t>(element) * bytes / kBankBytes;
        banks[word % kBanks].insert(word);
        turns = std::max(turns, banks[word % kBanks].size());
      }
    }
    return static_cast<std::uint32_t>(turns);
  }

  const ir::Function* function_;
  GpuModel model_;
};

// Only what both samples show is reported.
void remark_on_branch(const ir::Function& function, const ir::Node& branch, const Behaviour& first,
                      const Behaviour& second, std::uint64_t planes, Transcript& transcript) {
  const std::uint64_t parted = std::min(first.parted_planes, second.parted_planes);
  if (!first.follows_data && parted == 0) return;
  const std::string_view what = leaves_loop(function, branch)
                                    ? "leave the loop on different trips, and wait for the last"
                                    : "take different arms, which then run in turn";
  transcript.remark(branch.location, Kind::divergent,
                    first.follows_data ? fmt::format("depending on their data, a plane's units may {}", what)
                                       : fmt::format("in {} of {} planes, units {}", parted, planes, what));
}

void remark_on_data_index(const ir::Function& function, const ir::Node& node, GpuModel model, Transcript& transcript) {
  const ir::Space space = function[node.resource()].space;
  if (space != ir::Space::buffer && space != ir::Space::shared) return;
  const AccessPattern pattern = transcript.workload->pattern_of(function, node);
  std::string effect = "units may meet in a bank";
  double extra = 2 * cost::kNearAccess;
  if (space == ir::Space::buffer) {
    effect = "each unit may need a segment of its own";
    if (misses_caches(pattern)) effect += fmt::format(", from anywhere in {}", describe_size(*pattern.array_bytes));
    // A buffer that stays in the caches costs only the longer way through them.
    extra = pattern.array_bytes && !misses_caches(pattern) ? cost::kBufferAccess
                                                           : cost::kBufferAccess * model.plane_dim / 4;
  }
  transcript.remark(
      node.location, info(node.op).effect == ir::Effect::reads ? Kind::gather : Kind::scatter,
      fmt::format("the index of {} comes from data, so {}", describe_access(function, node, transcript), effect),
      pattern.runs * extra);
}

// Returns whether there was anything to say.
bool remark_on_atomic(const ir::Function& function, const ir::Node& atomic, std::uint32_t meeting, GpuModel model,
                      Transcript& transcript) {
  const AccessPattern pattern = transcript.workload->pattern_of(function, atomic);
  std::string cause = describe_contention(pattern, function, atomic, transcript);
  if (cause.empty() && meeting > 1) {
    cause = fmt::format("{} units of a plane update one element in {}", meeting,
                        describe_access(function, atomic, transcript));
  }
  if (cause.empty()) return false;
  const std::uint32_t turns = pattern.x_step ? std::max(meeting, 1U) : model.plane_dim / 2;
  const bool is_shared = function[atomic.resource()].space == ir::Space::shared;
  transcript.remark(atomic.location, Kind::contended, cause + ", so the updates run in turn",
                    pattern.runs * turns * (is_shared ? cost::kNearAccess : cost::kSerialUpdate));
  return true;
}

void remark_on_cost(const ir::Function& function, const ir::Node& node, const Behaviour& first, const Behaviour& second,
                    GpuModel model, Transcript& transcript) {
  const ir::Space space = function[node.resource()].space;
  const std::string access = describe_access(function, node, transcript);
  const bool is_fixed = first.step == second.step;
  const std::int64_t bytes = first.step * function[node.resource()].type.bytes();
  const std::string apart = !is_fixed                            ? "a run-time stride apart"
                            : first.step == 1 && first.has_jumps ? "not all neighbours"
                                                                 : fmt::format("{} bytes apart", bytes);
  const AccessPattern pattern = transcript.workload->pattern_of(function, node);
  if (space == ir::Space::shared) {
    transcript.remark(
        node.location, Kind::bank_conflict,
        fmt::format("units are {} in {}, so it takes {}{} turns", apart, access, is_fixed ? "" : "up to ", first.cost),
        pattern.runs * cost::kNearAccess * (first.cost - 1));
    return;
  }
  const double extra = pattern.runs * cost::kBufferAccess * (first.cost - first.least) / first.least;
  if (std::string swapped = describe_swapped_axes(pattern, access, transcript); !swapped.empty()) {
    transcript.remark(node.location, Kind::memory_order, std::move(swapped), extra);
    return;
  }
  transcript.remark(node.location, Kind::uncoalesced,
                    fmt::format("units are {} in {}, so a plane needs {}{} segments of {} bytes, not {}", apart, access,
                                is_fixed ? "" : "up to ", first.cost, model.segment_bytes, first.least),
                    extra);
}

std::size_t count_buffers(const ir::Function& function, std::uint32_t argument, const Transcript& transcript) {
  std::size_t count = 0;
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    if (function[id].space == ir::Space::buffer && argument_number(function, id, transcript) == argument) ++count;
  }
  return count;
}

}  // namespace

std::uint32_t argument_number(const ir::Function& function, ir::ResourceId resource, const Transcript& transcript) {
  const std::size_t index = parameter_index(function, resource);
  return function[resource].is_parameter() && index < transcript.argument_numbers.size()
             ? transcript.argument_numbers[index]
             : 0;
}

std::string describe_access(const ir::Function& function, const ir::Node& access, const Transcript& transcript) {
  const std::string_view link = is_atomic(access.op) ? "on" : access.op == Op::store ? "to" : "from";
  const ir::Space space = function[access.resource()].space;
  const std::string_view kind = space == ir::Space::shared  ? "shared array"
                                : space == ir::Space::local ? "local array"
                                : space == ir::Space::table ? "table"
                                                            : "buffer";
  std::string array = fmt::format("{} {}", kind, label(function, access.resource()));
  if (const std::uint32_t number = argument_number(function, access.resource(), transcript); number != 0) {
    const std::string argument = fmt::format("argument {}", number);
    array = count_buffers(function, number, transcript) == 1 ? argument : fmt::format("{} of {}", array, argument);
  }
  return fmt::format("the {} {} {}", info(access.op).name, link, array);
}

std::string describe_size(std::uint64_t bytes) {
  if (bytes >> 20 != 0) return fmt::format("{} MiB", bytes >> 20);
  return bytes >> 10 != 0 ? fmt::format("{} KiB", bytes >> 10) : fmt::format("{} bytes", bytes);
}

bool misses_caches(const AccessPattern& pattern) { return pattern.array_bytes > cost::kCachedBytes; }

std::string describe_swapped_axes(const AccessPattern& pattern, std::string_view access, const Transcript& transcript) {
  if (pattern.x_step < cost::kCacheLineBytes || !pattern.is_regular || pattern.y_step != pattern.element_bytes)
    return "";
  const std::string apart =
      transcript.launch.values.empty() ? "a row apart" : fmt::format("{} bytes apart", *pattern.x_step);
  return fmt::format("x is the slow index of {}, so neighbouring units are {}; swap x and y, or use a shared tile",
                     access, apart);
}

std::string describe_contention(const AccessPattern& pattern, const ir::Function& function, const ir::Node& atomic,
                                const Transcript& transcript) {
  const auto [x, y, z] = grid_of(transcript.launch);
  if (function[atomic.resource()].space != ir::Space::buffer || x * y * z == 1) return "";
  const std::string access = describe_access(function, atomic, transcript);
  if (pattern.is_same_in_all_cubes)
    return fmt::format("all cubes update the same {} in {}", pattern.x_step == 0 ? "element" : "elements", access);
  if (!pattern.array_bytes || *pattern.array_bytes > cost::kContendedBytes || pattern.x_step == 0) return "";
  const double updates = pattern.runs * static_cast<double>(x * y * z) * static_cast<double>(function.cube_dim.units());
  if (updates * static_cast<double>(pattern.element_bytes) >
      kUpdatesOfContendedElement * static_cast<double>(*pattern.array_bytes))
    return fmt::format("all cubes update the same {} in {}", describe_size(*pattern.array_bytes), access);
  return "";
}

void remark_on_guards(const ir::Function& function, Transcript* transcript) {
  if (transcript == nullptr) return;
  walk(function, [&](Id, const ir::Node& node) {
    if (is_access(node.op) && node.guard() != Id::none && transcript->is_authored(node))
      transcript->remark(node.location, Kind::bounds_check,
                         fmt::format("{} is still checked", describe_access(function, node, *transcript)),
                         transcript->workload->pattern_of(function, node).runs * cost::kBoundsCheck);
  });
}

void remark_on_gpu_kernel(const ir::Function& kernel, GpuModel model, Transcript* transcript) {
  if (transcript == nullptr) return;
  const ir::Function function = expand_for_loops(kernel, ir::Counting::flagged);  // The probe runs only `loop`s.
  transcript->plane_dim = model.plane_dim;
  const ir::Structure structure(function);
  const auto planes = static_cast<std::uint32_t>((function.cube_dim.units() + model.plane_dim - 1) / model.plane_dim);
  std::array watchers{Watcher(function, model), Watcher(function, model)};
  for (std::uint32_t sample = 0; sample < watchers.size(); ++sample) {
    for (std::uint32_t plane = 0; plane < planes; ++plane) {
      watchers[sample].plane = plane;
      probe_plane(function, structure, {model.plane_dim, plane, sample, &transcript->launch}, watchers[sample]);
    }
  }
  // Unrolling makes many accesses of one, so only the worst of a line's, for each array and operation, is told.
  std::map<std::tuple<std::uint32_t, std::uint32_t, ir::ResourceId, Op>, Id> worst;
  walk(function, [&](Id id, const ir::Node& node) {
    if ((node.op != Op::if_ && !is_access(node.op)) || !transcript->is_authored(node)) return;
    const Behaviour& first = watchers[0].behaviours[id];
    const Behaviour& second = watchers[1].behaviours[id];
    if (node.op == Op::if_) {
      remark_on_branch(function, node, first, second, planes, *transcript);
    } else if (function[node.resource()].space != ir::Space::local) {
      const std::uint32_t meeting = std::min(first.meeting, second.meeting);
      const bool has_many_units = meeting != 0 || first.follows_data;
      if (is_atomic(node.op) && has_many_units && remark_on_atomic(function, node, meeting, model, *transcript)) return;
      if (first.follows_data) remark_on_data_index(function, node, model, *transcript);
      if (first.cost == 0 || second.cost == 0) return;
      Id& kept =
          worst.try_emplace({node.location.file, node.location.line, node.resource(), node.op}, id).first->second;
      if (first.cost > watchers[0].behaviours[kept].cost) kept = id;
    } else if (!function.constant(node.operands[0])) {
      transcript->remark(node.location, Kind::local_memory,
                         fmt::format("the index of {} is not constant, so the array may not stay in registers",
                                     describe_access(function, node, *transcript)),
                         transcript->workload->pattern_of(function, node).runs * cost::kLocalMemory);
    }
  });
  for (const auto& [place, id] : worst)
    remark_on_cost(function, function[id], watchers[0].behaviours[id], watchers[1].behaviours[id], model, *transcript);
}

}  // namespace kiln::codegen
