// The fuzzer itself: that it finds a fault, and leaves little of the kernel around it.
#include <kiln/ir/text.hpp>
#include <kiln/targets/cpu.hpp>

#include <gmock/gmock.h>

#include <set>

#include "codegen/passes.hpp"
#include "codegen/registry.hpp"
#include "ir/analysis/difference.hpp"
#include "ir/passes/expand_for_loops.hpp"
#include "ir/pipeline.hpp"
#include "ir/rewriter.hpp"
#include "tests/fuzz/generate.hpp"
#include "tests/fuzz/shrink.hpp"

namespace kiln::fuzz {
namespace {

using ir::Op;

Tampering mistaking(Op op, Op for_other) {
  return [=](const ir::Function& function) {
    return replace_nodes(function, [=](ir::Builder& out, const ir::Node& node) {
      return node.op == op ? out.emit(for_other, node.type, node.operands, node.immediate) : ir::Id::none;
    });
  };
}

TEST(Fuzzer, FindsAndShrinksAMiscompile) {
  const Client client = Client::open("interp");
  for (const auto& [op, other] :
       {std::pair{Op::le, Op::lt}, {Op::saturating_sub, Op::sub}, {Op::plane_shuffle_up, Op::plane_shuffle_down}}) {
    const Tampering tamper = mistaking(op, other);
    u32 seed = 0;
    while (seed < 1000 && difference(client, generate(seed, client.properties()), tamper).empty()) ++seed;
    ASSERT_LT(seed, 1000U) << info(op).name;
    const std::string text = ir::print(shrink(client, generate(seed, client.properties()), tamper));
    const ir::Function small = ir::parse(text, "small.kir");
    EXPECT_LE(small.nodes.size(), 40U) << text;
    EXPECT_NE(difference(client, small, tamper), "") << text;
    EXPECT_EQ(difference(client, small), "") << text;
  }
}

TEST(Fuzzer, GuardsOnlyTheAccessesThatLeaveTheirArrays) {
  const ir::Function checked = ir::parse(R"(kir 1
kernel "fuzz 0"
cube_dim 64 1 1
math strict
bounds checked
@input = buffer const u32
@output = buffer u32
body {
  %unit: u32 = unit_pos
  %value: u32 = load @input[%unit]
  store @output[%unit], %value
  return
})",
                                         "copy.kir");
  static_assert(kInputLength < 64);
  const ir::Function unchecked = without_needless_checks(checked, 8);
  EXPECT_EQ(unchecked.bounds, Bounds::unchecked);
  EXPECT_EQ(unchecked.resources.size(), 2U);
  std::vector<std::pair<Op, bool>> guards;
  walk(unchecked, [&](ir::Id, const ir::Node& node) {
    if (is_access(node.op)) guards.emplace_back(node.op, node.guard() != ir::Id::none);
  });
  EXPECT_THAT(guards, testing::ElementsAre(std::pair{Op::load, true}, std::pair{Op::store, false}));
}

TEST(Fuzzer, GivesTheSameKernelForASeed) {
  const DeviceProperties device{.plane_dim = 8};
  EXPECT_EQ(ir::print(generate(7, device)), ir::print(generate(7, device)));
  EXPECT_NE(ir::print(generate(7, device)), ir::print(generate(8, device)));
}

TEST(Fuzzer, UsesEveryTypeAndEveryOperationOnValues) {
  std::set<Op> operations;
  std::set<ir::Scalar> types;
  for (u32 seed = 0; seed < 3000; ++seed) {
    for (const ir::Node& node : generate(seed, {.plane_dim = 8, .divides_exactly = true}).nodes) {
      operations.insert(node.op);
      types.insert(node.type.scalar);
    }
  }
  EXPECT_EQ(types.size(), static_cast<std::size_t>(ir::Scalar::e5m2) + 1);
  for (const ir::OpInfo& row : ir::kOps) {
    if (is_elementwise(row.op) || is_access(row.op) || row.effect == ir::Effect::barrier) {
      EXPECT_TRUE(operations.contains(row.op) || row.op == Op::cast_in_range || row.op == Op::load_lane) << row.name;
    }
  }
}

#ifdef KILN_HAS_CPU
TEST(Fuzzer, ReachesEveryOptimisationOfTheCpuCompiler) {
  std::set<std::string> missing{"interior cubes",
                                "strips",
                                "bands",
                                "split phase",
                                "interleaved planes",
                                "idle planes skipped",
                                "narrow moves",
                                "bundled stores",
                                "indices read again",
                                "next turn prefetched",
                                "walks prefetched",
                                "private tallies",
                                "streaming stores",
                                "bundled loads",
                                "transposed pieces",
                                "combined atomics",
                                "permuted windows",
                                "packed stores"};
  const Specialisation usual{.buffers = {256, {.exclusive = true, .exceeds_cache = true}}};
  for (u32 seed = 1; seed < 3000 && !missing.empty(); seed += 2) {
    // Only AVX-512 can pack lanes.
    const CpuCompiler compiler({.arch = missing == std::set<std::string>{"packed stores"} ? "x86-64-v4" : "x86-64-v3"});
    const std::string source = compiler.compile(ir::prepare(generate(seed, {.plane_dim = 8})), usual).source;
    std::erase_if(missing,
                  [&](const std::string& name) { return source.find("!\"" + name + '"') != std::string::npos; });
  }
  EXPECT_THAT(missing, testing::IsEmpty());
}

TEST(Fuzzer, ReachesEveryPassOfTheCpuCompiler) {
  const codegen::Target target = codegen::find_back_end("cpu").find({.arch = "x86-64-v3"});
  const codegen::Lowering& lowering = target.back_end->lowering;
  std::set<std::string> missing{"split_full_trips adds a barrier", "speculate_quotients adds a barrier",
                                "defer_loop_exits"};
  for (const auto passes : {lowering.grid_passes, lowering.first_passes, lowering.loop_passes}) {
    for (const codegen::Pass& pass : passes) missing.emplace(pass.name);
  }
  const auto barriers = [](const ir::Function& function) {
    return std::ranges::count(function.nodes, Op::sync_cube, &ir::Node::op);
  };
  const codegen::CompileOptions usual{.specialisation = {.buffers = {256, {.exclusive = true}}}};
  for (u32 seed = 1; seed < 3000 && !missing.empty(); seed += 2) {
    const ir::Function prepared = ir::prepare(generate(seed, {.plane_dim = 8}));
    const codegen::PassContext context(prepared, target, usual);
    ir::Pipeline pipeline(codegen::run_passes(prepared, std::array<std::string, 1>{"expand_positions"}, target));
    optimise(pipeline, false);
    const ir::Function plain = expand_for_loops(pipeline.function(), ir::Counting::flagged);
    for (const std::string& goal : std::set(missing)) {
      const std::string name = goal.substr(0, goal.find(' '));
      const codegen::Pass& pass = codegen::find_pass(name, *target.back_end);
      const ir::Function& before = pass.follows == "expand_for_loops" ? plain : pipeline.function();
      const ir::Function after = pass.run(before, context);
      if (goal == name ? first_difference(before, after).has_value() : barriers(after) > barriers(before))
        missing.erase(goal);
    }
  }
  EXPECT_THAT(missing, testing::IsEmpty());
}
#endif

}  // namespace
}  // namespace kiln::fuzz
