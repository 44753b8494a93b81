#pragma once

#include <string_view>

#include "c_family/builtins.hpp"

namespace kiln::codegen::c_family {

// What sets one language apart from the others that the walker prints.
struct Dialect {
  // The prelude's functions for planes. `{mask}` stands for the lanes that exist.
  std::string_view ballot;
  std::string_view shuffle;
  std::string_view sync_plane;

  // `Math::strict` is kept by a pragma, or else by calling functions in place of `*`.
  std::string_view strict_pragma;

  decltype(&small_float_in_ptx) small_float;
  decltype(&matrix_product_in_ptx) matrix_product;
};

inline constexpr Dialect kCuda{
    .ballot =
        "__device__ inline unsigned long long plane_ballot(bool vote) {{ return __ballot_sync({mask}, vote); }}\n",
    .shuffle = R"(template <class T>
__device__ inline T plane_shuffle(T value, unsigned lane) {{ return T(__shfl_sync({mask}, +value, lane)); }}
)",
    .sync_plane = "__device__ inline void sync_plane() {{ __syncwarp({mask}); }}\n",
    .small_float = small_float_in_ptx,
    .matrix_product = matrix_product_in_ptx,
};

inline constexpr Dialect kHip{
    .ballot = "__device__ inline unsigned long long plane_ballot(bool vote) {{ return __ballot(vote); }}\n",
    .shuffle = R"(template <class T>
__device__ inline T plane_shuffle(T value, unsigned lane) {{ return T(__shfl(+value, lane)); }}
)",
    .sync_plane = R"(#ifndef KILN_OWN_BUILTINS
__device__ inline void sync_plane() {{
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}}
#endif
)",
    .strict_pragma = "#pragma clang fp contract(off)",
    .small_float = small_float_in_hip,
    .matrix_product = matrix_product_in_hip,
};

}  // namespace kiln::codegen::c_family
