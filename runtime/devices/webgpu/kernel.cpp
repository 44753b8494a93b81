#include "runtime/devices/webgpu/kernel.hpp"

#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codegen/targets/wgsl/compiler.hpp"
#include "runtime/cache/binary.hpp"
#include "runtime/client/settings.hpp"

namespace kiln::runtime::webgpu {
namespace {

codegen::Compiled<codegen::WgslInterface> compile(const Context& gpu, const ir::Function& function,
                                                  const Kernel::Recipe& recipe, std::vector<u32> binding_of) {
  codegen::Target target = gpu.target;
  target.plane_dim = recipe.plane_dim;
  target.workarounds.rounds_fma_twice = !recipe.fuses_fma;
  codegen::CompileOptions options = compile_options(recipe.specialisation);
  options.binding_of = std::move(binding_of);
  return support::isolated(function.nodes.size(),
                           [&] { return codegen::wgsl::compile_shader(function, target, options); });
}

}  // namespace

Kernel::Recipe::Recipe(const Context& gpu, const ir::Function& function, Specialisation assumed, u32 own_plane_dim,
                       bool trusts_fma)
    : kir(ir::print(function)),
      specialisation(std::move(assumed)),
      cube_units(function.cube_dim.units()),
      plane_dim(own_plane_dim),
      fuses_fma(trusts_fma) {
  std::vector<u32> apart(function.resources.size() + 2);  // Enough for every buffer, and those that the compiler adds.
  std::iota(apart.begin(), apart.end(), 0);
  auto compiled = compile(gpu, function, *this, std::move(apart));
  source = std::move(compiled.source);
  interface = std::move(compiled.repr);
}

Kernel::Recipe::Recipe(std::string_view binary) {
  unpack_binary(binary, source, interface.bindings, interface.arguments.fields, interface.arguments.bytes,
                interface.cut_loop_errors, kir, specialisation.buffers, specialisation.large_buffers, cube_units,
                plane_dim, fuses_fma);
}

std::string Kernel::Recipe::binary() const {
  return pack_binary(source, interface.bindings, interface.arguments.fields, interface.arguments.bytes,
                     interface.cut_loop_errors, kir, specialisation.buffers, specialisation.large_buffers, cube_units,
                     plane_dim, fuses_fma);
}

Kernel::Kernel(std::shared_ptr<const Context> gpu, Recipe recipe)
    : gpu_(std::move(gpu)),
      recipe_(std::move(recipe)),
      apart_(*gpu_, recipe_.source, recipe_.interface),
      cut_loop_errors_(share_cut_loop_errors(recipe_.interface.cut_loop_errors)) {}

const Pipeline& Kernel::pipeline_for(const Dispatch& dispatch) const {
  detail::InlineVector<u32, 64> binding_of;
  for (u32 buffer = 0; buffer < dispatch.buffers.size(); ++buffer) binding_of.push_back(buffer);
  bool shares = false;
  for (const codegen::WgslInterface::Binding& writer : apart_.interface.bindings) {
    const u64 written = dispatch.slots[writer.parameter].value;
    if (!writer.writes || binding_of.span()[written] != written) continue;
    for (const codegen::WgslInterface::Binding& other : apart_.interface.bindings) {
      const u64 used = dispatch.slots[other.parameter].value;
      if (used == written || dispatch.buffers[used].allocation != dispatch.buffers[written].allocation) continue;
      binding_of.span()[used] = static_cast<u32>(written);
      shares = true;
    }
  }
  if (!shares) return apart_;

  const std::scoped_lock lock(mutex_);
  for (const Variant& variant : variants_) {
    if (std::ranges::equal(variant.binding_of, binding_of.span())) return variant.pipeline;
  }
  const std::vector<u32> key(binding_of.span().begin(), binding_of.span().end());
  const auto compiled = compile(*gpu_, ir::parse(recipe_.kir, "kernel.kir"), recipe_, key);
  variants_.push_back({key, Pipeline(*gpu_, compiled.source, compiled.repr)});
  return variants_.back().pipeline;
}

}  // namespace kiln::runtime::webgpu
