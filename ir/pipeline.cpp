#include "ir/pipeline.hpp"

#include <kiln/support/error.hpp>
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "ir/analysis/uniformity.hpp"
#include "ir/passes/eliminate_dead_code.hpp"
#include "ir/passes/expand_copies.hpp"
#include "ir/passes/expand_lane_accesses.hpp"
#include "ir/passes/fold_ranges.hpp"
#include "ir/passes/hoist_invariants.hpp"
#include "ir/passes/insert_bounds_checks.hpp"
#include "ir/passes/promote_locals.hpp"
#include "ir/passes/raise_loops.hpp"
#include "ir/passes/simplify.hpp"
#include "ir/passes/unroll_loops.hpp"
#include "ir/verifier/verifier.hpp"

namespace kiln::ir {
namespace {

bool has_locals(const Function& function) {
  return std::ranges::any_of(function.resources, [](const Resource& array) { return array.space == Space::local; });
}

// Folding may have made a local array's indices constant.
void promote_arrays(Pipeline& pipeline) {
  if (!has_locals(pipeline.function())) return;
  pipeline.run("promote_locals", promote_locals);
  tidy(pipeline);
}

}  // namespace

bool verifies_passes() {
  static const bool verifies = std::getenv("KILN_VERIFY") != nullptr;
  return verifies;
}

void Pipeline::verify_after(std::string_view pass) const try { verify(function_); } catch (const Error& error) {
  support::internal_error(fmt::format("after {}: {}", pass, error.what()));
}

void Pipeline::finish(std::string_view pass) const {
  if (verifies_passes()) verify_after(pass);
  if (observer_) observer_(pass, function_);
}

void tidy(Pipeline& pipeline) {
  pipeline.run("simplify", simplify);
  pipeline.run("eliminate_dead_code", eliminate_dead_code);
}

Function prepare(Function function, const PassObserver& observer) {
  return support::isolated(function.nodes.size(), [&] {
    Pipeline pipeline(std::move(function), observer);
    pipeline.run("promote_locals", promote_locals);
    pipeline.run("eliminate_dead_code", eliminate_dead_code);
    if (contains(pipeline.function(), Op::copy)) pipeline.run("expand_copies", expand_copies);
    tidy(pipeline);
    promote_arrays(pipeline);
    check_convergence(pipeline.function());
    return pipeline.take();
  });
}

Function prepare_for_checking(Function function) {
  return support::isolated(function.nodes.size(), [&] {
    Pipeline pipeline(std::move(function));
    pipeline.run("expand_copies", expand_copies);
    pipeline.run("promote_sound_locals", promote_sound_locals);
    pipeline.run("eliminate_dead_values", eliminate_dead_values);
    if (stores_lanes(pipeline.function())) pipeline.run("narrow_line_loads", narrow_line_loads);
    return pipeline.take();
  });
}

void optimise(Pipeline& pipeline, bool large_buffers, Invariants invariants) {
  tidy(pipeline);
  if (contains(pipeline.function(), Op::loop)) pipeline.run("raise_loops", raise_loops);
  pipeline.run("unroll_loops", unroll_loops);
  tidy(pipeline);
  promote_arrays(pipeline);
  pipeline.run("insert_bounds_checks", insert_bounds_checks, large_buffers);
  pipeline.run("simplify", simplify);
  if (stores_lanes(pipeline.function())) {
    pipeline.run("narrow_line_loads", narrow_line_loads);
    pipeline.run("expand_lane_accesses", expand_lane_accesses);
    pipeline.run("simplify", simplify);
  }
  pipeline.run("fold_ranges", fold_ranges);
  if (invariants == Invariants::hoisted) pipeline.run("hoist_invariants", hoist_invariants);
  tidy(pipeline);
}

}  // namespace kiln::ir
