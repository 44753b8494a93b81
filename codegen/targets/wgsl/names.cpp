#include "codegen/targets/wgsl/names.hpp"

#include <string_view>

#include "codegen/targets/wgsl/helpers.hpp"

namespace kiln::codegen::wgsl {
namespace {

constexpr std::string_view kReserved =
    // Keywords and reserved words.
    " NULL Self abstract active alias alignas alignof as asm asm_fragment async attribute auto await become"
    " binding_array break case cast catch class co_await co_return co_yield coherent column_major common compile"
    " compile_fragment concept const const_assert const_cast consteval constexpr constinit continue continuing crate"
    " debugger decltype default delete demote demote_to_helper diagnostic discard do dynamic_cast else enable enum"
    " explicit export extends extern external fallthrough false filter final finally fn for friend from fxgroup get"
    " goto groupshared highp if impl implements import inline instanceof interface layout let loop lowp macro"
    " macro_rules match mediump meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation"
    " non_coherent noncoherent noperspective null nullptr of operator override package packoffset partition pass patch"
    " pixelfragment precise precision premerge priv protected pub public readonly ref regardless register"
    " reinterpret_cast require requires resource restrict return self set shared sizeof smooth snorm static"
    " static_assert static_cast std struct subroutine super switch target template this thread_local throw trait true"
    " try type typedef typeid typename typeof union unless unorm unsafe unsized use using var varying virtual volatile"
    " wgsl where while with writeonly yield"
    // What a declaration would shadow.
    " abs array bitcast bool ceil cos countLeadingZeros countOneBits countTrailingZeros exp extractBits f32 f64 floor"
    " fma i32 i64 inverseSqrt log max min private read read_write reverseBits round select sin sqrt storage"
    " storageBarrier trunc u32 u64 uniform vec2 vec3 vec4"
    // The emitter's own.
    " Arguments args cube_count cube_pos lane main unit_index unit_pos ";

}  // namespace

bool is_reserved(const std::string& name) {
  return kReserved.find(' ' + name + ' ') != std::string_view::npos || Helpers::may_define(name) ||
         name.starts_with("atomic") || name.starts_with("subgroup") || name.starts_with("workgroup");
}

}  // namespace kiln::codegen::wgsl
