#include "codegen/targets/cpu/remarks.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "codegen/explain/costs.hpp"
#include "codegen/explain/emulation.hpp"
#include "codegen/explain/remarks.hpp"

namespace kiln::codegen::cpu {
namespace {

using Kind = Remark::Kind;

// Such as 3 for "ymm3" on x86-64, and for "v3" or "q3" on AArch64.
std::optional<unsigned> vector_register(llvm::StringRef word) {
  const bool is_x86 = word.substr(1, 2) == "mm";
  unsigned number = 0;
  if ((!is_x86 && word.front() != 'v' && word.front() != 'q') ||
      word.drop_front(is_x86 ? 3 : 1).getAsInteger(10, number))
    return {};
  return number;
}

// The hardware's prefetchers follow shorter steps than this.
constexpr std::uint64_t kLongLoopStep = 2048;

void remark_on_cpu_atomic(const Plan& plan, ir::Id id, Transcript& transcript) {
  const ir::Node& node = plan.function[id];
  const AccessPattern pattern = transcript.workload->pattern_of(plan.function, node);
  const std::string access = describe_access(plan.function, node, transcript);
  const bool is_uniform = plan.shapes[node.operands[0]].is_uniform();
  const double lanes = plan.tiling.width;
  // One thread owns shared memory and a private copy, so their updates take no lock.
  if (plan.function[node.resource()].space != ir::Space::buffer || plan.private_atomics[node.resource()]) {
    if (!is_uniform) {
      transcript.remark(node.location, Kind::scatter, fmt::format("{} is made for one unit at a time", access),
                        pattern.runs * lanes * 2 * cost::kLaneMove);
    }
    return;
  }
  const bool is_used = plan.uses[id] > 0;
  const double updates =
      pattern.runs * (is_uniform && can_combine(plan.function, node.op, node.type, is_used) ? 1 : lanes);
  const std::string cause = describe_contention(pattern, plan.function, node, transcript);
  if (cause.empty()) {
    transcript.remark(node.location, Kind::scatter,
                      fmt::format("{} takes a locked instruction for one unit at a time", access),
                      updates * cost::kLockedUpdate);
    return;
  }
  const std::string_view advice = node.op == ir::Op::atomic_compare_swap
                                      ? ", and a swap that loses has to be tried again"
                                  : is_used ? "; its result is used, so a thread cannot update a private copy"
                                            : "";
  transcript.remark(node.location, Kind::contended,
                    fmt::format("{}, so the threads wait for each other{}", cause, advice),
                    updates * cost::kContendedUpdate);
}

// For a vector move in a loop that runs down a column.
void remark_on_loop_order(const Plan& plan, const ir::Node& access, const AccessPattern& pattern) {
  if (pattern.loop_step < kLongLoopStep || !misses_caches(pattern) ||
      pattern.loop_trips * static_cast<double>(*pattern.loop_step) <= static_cast<double>(cost::kCachedBytes))
    return;
  plan.transcript->remark(
      access.location, Kind::memory_order,
      fmt::format("each iteration moves on by {} bytes in {}, so a plane walks down a column and misses the caches",
                  *pattern.loop_step, describe_access(plan.function, access, *plan.transcript)),
      pattern.runs * cost::kCacheMiss);
}

// For a gather or a scatter whose units each need a cache line of their own. Returns whether that is so.
bool remark_on_far_units(const Plan& plan, const ir::Node& node, const AccessPattern& pattern) {
  Transcript& transcript = *plan.transcript;
  const std::string access = describe_access(plan.function, node, transcript);
  const double moves = pattern.runs * plan.tiling.width;
  const bool is_cached = pattern.array_bytes && !misses_caches(pattern);
  if (std::string swapped = describe_swapped_axes(pattern, access, transcript); !swapped.empty()) {
    transcript.remark(node.location, Kind::memory_order, std::move(swapped),
                      moves * (is_cached ? 2 * cost::kLaneMove : cost::kCacheLineInOrder));
    return true;
  }
  // A unit that walks along a row uses the rest of its cache line in the next iterations.
  const bool walks_row = pattern.loop_step.value_or(0) != 0 && pattern.loop_step < cost::kCacheLineBytes;
  if (!misses_caches(pattern) || walks_row || pattern.x_step.value_or(UINT64_MAX) < cost::kCacheLineBytes) return false;
  if (pattern.x_step && pattern.is_regular) {
    transcript.remark(node.location, Kind::memory_order,
                      fmt::format("neighbouring units are {} bytes apart in {}, so each needs a cache line of its own",
                                  *pattern.x_step, access),
                      moves * cost::kCacheLineInOrder);
  } else {
    transcript.remark(node.location, node.op == ir::Op::store ? Kind::scatter : Kind::gather,
                      fmt::format("the index of {} {} {}, so each unit may miss the caches", access,
                                  pattern.x_step ? "jumps about in" : "comes from data and may be anywhere in",
                                  describe_size(*pattern.array_bytes)),
                      moves * cost::kCacheMiss);
  }
  return true;
}

}  // namespace

void remark_on_plan(const Plan& plan) {
  Transcript* transcript = plan.transcript;
  if (transcript == nullptr) return;
  transcript->plane_dim = plan.tiling.width;
  remark_on_slow_operations(plan.function, *transcript, [&](ir::Id divisor) {
    // A signed divisor has been replaced by 1 where the division would trap.
    const ir::Node& node = plan.function[divisor];
    return plan
        .shapes[node.op == ir::Op::select && plan.function.constant(node.operands[1]) == 1 ? node.operands[2] : divisor]
        .is_uniform();
  });
  walk(plan.function, [&](ir::Id id, const ir::Node& node) {
    if (!transcript->is_authored(node)) return;
    if (is_atomic(node.op)) remark_on_cpu_atomic(plan, id, *transcript);
    if (node.op != ir::Op::if_ || plan.shapes[node.operands[0]].is_uniform()) return;
    transcript->remark(node.location, Kind::divergent,
                       leaves_loop(plan.function, node)
                           ? "units may leave the loop on different trips, so it runs under a mask until the last has"
                           : "the condition may differ between a plane's units, so each arm runs under a mask");
  });
}

void remark_on_move(const Plan& plan, const ir::Node& access, std::optional<std::int64_t> stride, Memory::Move move) {
  if (plan.transcript == nullptr || !plan.transcript->is_authored(access)) return;
  const AccessPattern pattern = plan.transcript->workload->pattern_of(plan.function, access);
  if (move == Memory::Move::vector) {
    remark_on_loop_order(plan, access, pattern);
    return;
  }
  if (plan.function[access.resource()].space == ir::Space::buffer && remark_on_far_units(plan, access, pattern)) return;
  const bool is_store = access.op == ir::Op::store;
  std::string cause = "units are not known to be neighbours";
  if (stride) {
    cause = fmt::format("units are {} elements apart", std::abs(*stride));
  } else if (pattern.is_regular && pattern.x_step > pattern.element_bytes && !plan.transcript->launch.values.empty()) {
    cause = fmt::format("units are {} elements apart", *pattern.x_step / pattern.element_bytes);
  }
  const std::string effect = move == Memory::Move::by_lane
                                 ? fmt::format("{} scalar {}s", plan.tiling.width, info(access.op).name)
                                 : fmt::format("a {} instruction", is_store ? "scatter" : "gather");
  // Without a launch the buffer's size is unknown, so the units are taken to miss the caches now and then.
  const double each = pattern.array_bytes ? 2 * cost::kLaneMove : cost::kCacheLineInOrder / 2;
  plan.transcript->remark(
      access.location, is_store ? Kind::scatter : Kind::gather,
      fmt::format("{} in {}, so it takes {}", cause, describe_access(plan.function, access, *plan.transcript), effect),
      pattern.runs * plan.tiling.width * each);
}

void count_resources(std::string_view assembly, const std::string& symbol, const InstructionSet& isa,
                     Transcript& transcript) {
  // The copy for the edge is left out, as it is from the remarks.
  llvm::SmallVector<llvm::StringRef> functions;
  llvm::StringRef(assembly).split(functions, "\n.Lfunc_end");
  llvm::SmallVector<llvm::StringRef> words;
  for (const llvm::StringRef text : functions) {
    const llvm::StringRef code = text.substr(text.find("\n" + symbol));
    if (!code.starts_with("\n" + symbol + ".edge")) llvm::SplitString(code, words, " \t\n,.[]{}");
  }
  std::set<unsigned> registers;
  for (const llvm::StringRef word : words) {
    if (const auto number = vector_register(word)) registers.insert(*number);
  }
  transcript.resources = {
      {"registers", fmt::format("{} of {} for vectors", registers.size(), isa.registers)},
      {"spills", fmt::format("{} stores, {} loads", llvm::count(words, "Spill"), llvm::count(words, "Reload"))}};
  transcript.resources_by = "LLVM";
}

}  // namespace kiln::codegen::cpu
