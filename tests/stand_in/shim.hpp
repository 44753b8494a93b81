#pragma once

// The part of CUDA C++ and HIP C++ that the tests use, for the host. Overloads are as few as the vendors'.
#include "shim_base.hpp"

#define KILN_OWN_BUILTINS
#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(units)
#define threadIdx stand_in_runtime.thread
#define blockIdx stand_in_runtime.block
#define blockDim stand_in_runtime.block_dim
#define gridDim stand_in_runtime.grid_dim

inline void __syncthreads() { stand_in_runtime.sync_cube(); }
inline void __threadfence() {}
inline void __threadfence_block() {}

#ifdef STAND_IN_HIP
inline void sync_plane() { stand_in_runtime.exchange(stand_in::PlaneCall::sync, 0, 0, 0); }
inline unsigned long long __ballot(int vote) {
  return stand_in_runtime.exchange(stand_in::PlaneCall::ballot, 0, vote != 0, 0);
}
#define SHUFFLE(T) \
  inline T __shfl(T value, int lane) { return stand_in::shuffle(0, value, lane); }
#else
inline void __syncwarp(unsigned mask) { stand_in_runtime.exchange(stand_in::PlaneCall::sync, mask, 0, 0); }
inline unsigned __ballot_sync(unsigned mask, int vote) {
  return stand_in_runtime.exchange(stand_in::PlaneCall::ballot, mask, vote != 0, 0);
}
#define SHUFFLE(T) \
  inline T __shfl_sync(unsigned mask, T value, int lane) { return stand_in::shuffle(mask, value, lane); }
#endif

#define ORDERED(T)                                                                               \
  SHUFFLE(T)                                                                                     \
  inline T min(T a, T b) { return a < b ? a : b; }                                               \
  inline T max(T a, T b) { return a < b ? b : a; }                                               \
  inline T atomicMin(T* place, T value) { return stand_in::replace(place, min(*place, value)); } \
  inline T atomicMax(T* place, T value) { return stand_in::replace(place, max(*place, value)); }
#define WORD(T)                                                                                                     \
  inline T atomicAdd(T* place, T value) { return stand_in::replace(place, static_cast<T>(0ULL + *place + value)); } \
  inline T atomicAnd(T* place, T value) { return stand_in::replace(place, *place & value); }                        \
  inline T atomicOr(T* place, T value) { return stand_in::replace(place, *place | value); }                         \
  inline T atomicXor(T* place, T value) { return stand_in::replace(place, *place ^ value); }                        \
  inline T atomicExch(T* place, T value) { return stand_in::replace(place, value); }                                \
  inline T atomicCAS(T* place, T expected, T value) {                                                               \
    return stand_in::replace(place, *place == expected ? value : *place);                                           \
  }
#define REAL(T)                                                 \
  SHUFFLE(T)                                                    \
  inline bool isnan(T value) { return __builtin_isnan(value); } \
  inline bool isinf(T value) { return __builtin_isinf(value); }
// clang-format off
ORDERED(int) ORDERED(unsigned) ORDERED(long long) ORDERED(unsigned long long)
WORD(int) WORD(unsigned) WORD(unsigned long long)
REAL(float) REAL(double)
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
// clang-format on
inline double atomicAdd(double* place, double value) { return stand_in::replace(place, *place + value); }
#ifdef STAND_IN_HIP
inline float atomicAdd(float* place, float value) { return stand_in::replace(place, *place + value); }
#else
// PTX specifies that `atom.add.f32` flushes subnormal inputs and results to a zero of the same sign.
inline float atomicAdd(float* place, float value) {
  const auto flush = [](float x) { return fabsf(x) < 0x1p-126F ? copysignf(0, x) : x; };
  return stand_in::replace(place, flush(flush(*place) + flush(value)));
}
#endif
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float __expf(float x) { return expf(x); }
inline float __logf(float x) { return logf(x); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
inline unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
inline int __mulhi(int a, int b) { return static_cast<long long>(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned long long>(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return static_cast<__int128>(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}

#include "shim_builtins.hpp"
