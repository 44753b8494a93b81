#include "codegen/targets/cpu/remarks.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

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

}  // namespace

void remark_on_plan(const Plan& plan) {
  Transcript* transcript = plan.transcript;
  if (transcript == nullptr) return;
  transcript->plane_dim = plan.tiling.width;
  remark_on_guards(plan.function, transcript);
  remark_on_slow_operations(plan.function, *transcript);
  walk(plan.function, [&](ir::Id, const ir::Node& node) {
    if ((node.op != ir::Op::if_ && !is_atomic(node.op)) || plan.shapes[node.operands[0]].is_uniform() ||
        !transcript->is_authored(node))
      return;
    if (is_atomic(node.op)) {
      transcript->remark(
          node.location, Kind::scatter,
          fmt::format("{} is made for one unit at a time", describe_access(plan.function, node, *transcript)));
      return;
    }
    transcript->remark(node.location, Kind::divergent,
                       leaves_loop(plan.function, node)
                           ? "units may leave the loop on different trips, so it runs under a mask until the last has"
                           : "the condition may differ between a plane's units, so each arm runs under a mask");
  });
}

void remark_on_move(const Plan& plan, const ir::Node& access, std::optional<std::int64_t> stride, Memory::Move move) {
  if (plan.transcript == nullptr || move == Memory::Move::vector || !plan.transcript->is_authored(access)) return;
  const bool is_store = access.op == ir::Op::store;
  const std::string cause =
      stride ? fmt::format("units are {} elements apart", std::abs(*stride)) : "units are not known to be neighbours";
  const std::string effect = move == Memory::Move::by_lane
                                 ? fmt::format("{} scalar {}s", plan.tiling.width, info(access.op).name)
                                 : fmt::format("a {} instruction", is_store ? "scatter" : "gather");
  plan.transcript->remark(
      access.location, is_store ? Kind::scatter : Kind::gather,
      fmt::format("{} in {}, so it takes {}", cause, describe_access(plan.function, access, *plan.transcript), effect));
}

void count_resources(std::string_view assembly, const std::string& symbol, const InstructionSet& isa,
                     Transcript& transcript) {
  llvm::StringRef code = assembly;
  const std::size_t interior = code.find("\n" + symbol + ".interior:");
  code = code.substr(interior != llvm::StringRef::npos ? interior : code.find("\n" + symbol + ":"));
  code = code.take_front(code.find("\n.Lfunc_end"));
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(code, words, " \t\n,.[]{}");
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
