// What no machine here can run is checked in the machine code of all four routes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/gpu/machine_code.hpp"
#include "tests/gpu/workloads.hpp"
#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

template <class... Parameters>
std::string code_of(void (*function)(Parameters...), const LaunchedCompiler& compiler,
                    KernelOptions options = {.bounds = Bounds::unchecked}) {
  return Kernel{"k", function, options}
      .compile(compiler, {128}, argument_for(std::type_identity<Parameters>{})...)
      .source;
}

template <class T>
void sum(Array<T> a) {
  a[unit_pos()] = plane_sum(a[unit_pos()]);
}

void scan(Array<f32> a) { a[unit_pos()] = plane_inclusive_sum(a[unit_pos()]); }

template <class T>
void add(Array<T> sums, Array<const u32> bins, Array<const T> terms) {
  atomic_add(sums, bins[unit_pos()], terms[unit_pos()]);
}

template <class Input>
void product(Array<f32> out, Array<const Input> in) {
  PlaneMatrix<Input> a(MatrixUse::a, 16, 16);
  PlaneMatrix<Input> b(MatrixUse::b, 16, 16);
  PlaneMatrix<f32> sums(MatrixUse::accumulator, 16, 16);
  a.load(in, 0, 16);
  b.load(in, 256, 16);
  sums.multiply_add(a, b);
  sums.store(out, 0, 16);
}

bool is_for_nvidia(std::string_view back_end) { return back_end == "cuda" || back_end == "nvptx"; }

class OnBackEnd : public ::testing::TestWithParam<std::string_view> {
 protected:
  static LaunchedCompiler on(const char* arch) { return {GetParam(), arch}; }
};

using EveryGpu = ::testing::TestWithParam<std::string_view>;
using NvidiaGpu = OnBackEnd;
using AmdGpu = OnBackEnd;

std::string name_of(const ::testing::TestParamInfo<std::string_view>& back_end) { return std::string(back_end.param); }
INSTANTIATE_TEST_SUITE_P(, EveryGpu, ::testing::Values("cuda", "nvptx", "hip", "amdgpu"), name_of);
INSTANTIATE_TEST_SUITE_P(, NvidiaGpu, ::testing::Values("cuda", "nvptx"), name_of);
INSTANTIATE_TEST_SUITE_P(, AmdGpu, ::testing::Values("hip", "amdgpu"), name_of);

// The instructions on a workload's path away from the edges.
struct PathLengths {
  int unchecked;
  double with_no_edge;  // Checked, in a launch in which no cube is at an edge.
  int beside_edges;     // Checked, in a launch in which some are.
};

std::map<std::string, PathLengths> path_lengths(std::string_view back_end, Workloads which) {
  const LaunchedCompiler compiler{back_end, is_for_nvidia(back_end) ? "sm_90" : "gfx942"};
  const auto unchecked = compile_workloads(compiler, Bounds::unchecked, which);
  std::map<std::string, PathLengths> all;
  for (const auto& [name, kernel] : compile_workloads(compiler, Bounds::checked, which)) {
    if (name == "spmv") continue;  // Its indices come from memory, so they must be checked everywhere.
    const std::vector<int> without = shortest_paths(unchecked.at(name).source);
    const std::size_t accesses = without.size() - 1;
    const int beside_edges = shortest_paths(kernel.source).at(accesses);
    // A compiler may unroll a loop further than in the unchecked kernel, so this is scaled to the same accesses.
    const std::vector<int> whole = shortest_paths(*kernel.repr);
    const double with_no_edge = kernel.repr == kernel.source ? beside_edges
                                                             : whole.back() * static_cast<double>(accesses) /
                                                                   static_cast<double>(whole.size() - 1);
    fmt::print("{} {}: {} instructions unchecked, {:.0f} in a launch with no edge, and {} in one with edges\n",
               back_end, name, without.back(), with_no_edge, beside_edges);
    all.emplace(name, PathLengths{without.back(), with_no_edge, beside_edges});
  }
  return all;
}

TEST_P(EveryGpu, ChecksCostLittleAwayFromTheEdges) {
  for (const auto& [name, path] : path_lengths(GetParam(), Workloads::tuned)) {
    // A check that is left beside a long loop takes three instructions.
    EXPECT_LE(path.with_no_edge, std::max(1.1 * path.unchecked, path.unchecked + 3.)) << name;
    EXPECT_LE(path.beside_edges, (1.1 * path.unchecked) + 10) << name;
  }
}

TEST_P(EveryGpu, ChecksCostLittleInTheFurtherWorkloads) {
  for (const auto& [name, path] : path_lengths(GetParam(), Workloads::further))
    EXPECT_LE(path.beside_edges, (1.1 * path.unchecked) + 10) << name;
}

TEST_P(NvidiaGpu, ShufflesByTheRelativeForms) {
  const auto shift = +[](Array<f32> a, Val<u32> by) {
    const Val<f32> x = a[unit_pos()];
    a[unit_pos()] = plane_shuffle_up(x, by) + plane_shuffle_down(x, 3) + plane_shuffle_xor(x, by);
  };
  EXPECT_THAT(code_of(shift, on("sm_90")),
              AllOf(HasSubstr("SHFL.UP"), HasSubstr("SHFL.DOWN"), HasSubstr("SHFL.BFLY"), Not(HasSubstr("SHFL.IDX"))));
  const std::string floats = code_of(sum<f32>, on("sm_90"));
  EXPECT_EQ(count_lines(floats, "SHFL.BFLY"), 5);
  EXPECT_EQ(count_lines(floats, "SHFL"), 5);
  EXPECT_EQ(count_lines(code_of(scan, on("sm_90")), "SHFL.UP"), 5);
}

TEST_P(NvidiaGpu, ReducesIntegersByOneInstructionWhereThereIsOne) {
  const auto extremes = +[](Array<i32> a, Array<u32> b) {
    a[unit_pos()] = plane_min(a[unit_pos()]);
    b[unit_pos()] = plane_max(b[unit_pos()]);
  };
  EXPECT_THAT(code_of(sum<u32>, on("sm_80")), AllOf(HasSubstr("REDUX.SUM"), Not(HasSubstr("SHFL"))));
  EXPECT_THAT(code_of(extremes, on("sm_90")),
              AllOf(HasSubstr("REDUX.MIN.S32"), HasSubstr("REDUX.MAX "), Not(HasSubstr("SHFL"))));
  EXPECT_EQ(count_lines(code_of(sum<u32>, on("sm_75")), "SHFL.BFLY"), 5);
}

TEST_P(AmdGpu, ReducesAndScansByDpp) {
  for (const char* arch : {"gfx942", "gfx1100"}) {
    EXPECT_THAT(code_of(sum<f32>, on(arch)),
                AllOf(HasSubstr("quad_perm:[1,0,3,2]"), HasSubstr("quad_perm:[2,3,0,1]"), HasSubstr("row_half_mirror"),
                      HasSubstr("row_mirror"), HasSubstr("v_add_f32_dpp"), Not(HasSubstr("ds_"))))
        << arch;
    EXPECT_THAT(code_of(scan, on(arch)), AllOf(HasSubstr("_dpp"), Not(HasSubstr("ds_")))) << arch;
  }
}

// The disassembler names each pattern, which checks kiln's numbers for them.
TEST_P(AmdGpu, ShufflesByConstantsWithNoAddress) {
  const auto shift = +[](Array<f32> a, Array<f64> b) {
    const Val<f32> x = a[unit_pos()];
    a[unit_pos()] =
        plane_shuffle_up(x, 1) + (2.F * plane_shuffle_down(x, 1)) + plane_shuffle_xor(x, 8) + plane_shuffle_xor(x, 16);
    b[unit_pos()] = plane_shuffle_xor(b[unit_pos()], 4);
  };
  EXPECT_THAT(code_of(shift, on("gfx942")),
              AllOf(HasSubstr("wave_shr:1"), HasSubstr("wave_shl:1"), HasSubstr("row_ror:8"),
                    HasSubstr("swizzle(SWAP,16)"), HasSubstr("quad_perm:[3,2,1,0]"), Not(HasSubstr("ds_bpermute"))));
  EXPECT_EQ(count_lines(code_of(shift, on("gfx1100")), "ds_bpermute"), 2);
}

TEST_P(AmdGpu, IssuesGuardedLoadsTogether) {
  const auto gather = +[](Array<f32> out, Array<const f32> in, Array<const u32> places) {
    const Shared<f32> tile(1024);
    const Val<u32> place = places[unit_pos()];
    for (u32 i = 0; i < 8; ++i) tile[(128 * i) + unit_pos()] = in[place * (i + 1)];
    sync_cube();
    out[unit_pos()] = tile[place] + tile[place + 3] + tile[place * 5];
  };
  std::string code = code_of(gather, on("gfx942"), {.bounds = Bounds::checked});
  EXPECT_THAT(code, Not(HasSubstr("flat_load")));
  code = code.substr(code.find("s_waitcnt vmcnt"));  // For the place.
  code = code.substr(code.find("global_load"));
  EXPECT_EQ(count_lines(code.substr(0, code.find("s_waitcnt vmcnt")), "global_load"), 8) << code;
  EXPECT_THAT(code.substr(0, code.find("s_barrier")), Not(HasSubstr("s_cbranch")));
  code = code.substr(code.find("ds_read"));
  EXPECT_EQ(count_lines(code.substr(0, code.find("s_waitcnt")), "ds_read"), 3) << code;
}

TEST_P(AmdGpu, KeepsTheSignOfAZeroProductThatBecomesF16) {
  const auto narrow = +[](Array<f16> out, Array<const f32> in) {
    out[unit_pos()] = cast<f16>(in[unit_pos()] * in[unit_pos() + 128]);
    out[unit_pos() + 128] = cast<f16>(cast<f32>(out[unit_pos() + 256]) * in[unit_pos()]);
  };
  for (const char* arch : {"gfx90a", "gfx1100"})
    EXPECT_THAT(code_of(narrow, on(arch)),
                AllOf(HasSubstr("v_cvt_f16_f32"), Not(HasSubstr("mixlo")), Not(HasSubstr("mixhi"))))
        << arch;
}

TEST_P(AmdGpu, AddsFloatsByItsOwnAtomicsInOrdinaryMemory) {
  for (const char* arch : {"gfx90a", "gfx942", "gfx1100"}) {
    EXPECT_THAT(code_of(add<f32>, on(arch), {Math::fast, Bounds::unchecked}),
                AllOf(HasSubstr("global_atomic_add_f32"), Not(HasSubstr("cmpswap"))))
        << arch;
  }
  // A subnormal term would be lost there, so it takes the loop.
  EXPECT_THAT(code_of(add<f32>, on("gfx90a")), AllOf(HasSubstr("global_atomic_add_f32"), HasSubstr("cmpswap")));
  EXPECT_THAT(code_of(add<f64>, on("gfx90a")), AllOf(HasSubstr("global_atomic_add_f64"), Not(HasSubstr("cmpswap"))));
  EXPECT_THAT(code_of(add<f32>, on("gfx1030")), HasSubstr("cmpswap"));
}

TEST_P(AmdGpu, UsesOnlyTheAtomicsOfPciExpressInFineGrainedMemory) {
  const auto all = +[](Array<f32> a, Array<f64> b, Array<i32> c, Array<u64> d, Array<u32> counts) {
    atomic_add(a, unit_pos(), 1.F);
    atomic_add(b, unit_pos(), 1.);
    atomic_min(c, unit_pos(), 5);
    atomic_or(d, unit_pos(), 8);
    atomic_add(counts, unit_pos(), 1);
  };
  const std::string code = code_of(all, {GetParam(), "gfx90a", true}, {Math::fast, Bounds::unchecked});
  EXPECT_GE(count_lines(code, "global_atomic_cmpswap"), 4);
  EXPECT_EQ(count_lines(code, "global_atomic_add "), 1);
  EXPECT_EQ(count_lines(code, "atomic"), count_lines(code, "global_atomic_(cmpswap|add )"));
}

TEST_P(AmdGpu, KeepsSubnormalsInTheMatricesOfMi200) {
  for (const std::string& code : {code_of(product<f16>, on("gfx90a")), code_of(product<bf16>, on("gfx90a"))})
    EXPECT_THAT(code, AllOf(HasSubstr("v_mfma_f32_16x16x4f32"), Not(HasSubstr("v_mfma_f32_16x16x16"))));
  EXPECT_THAT(code_of(product<f16>, on("gfx90a"), {Math::fast, Bounds::unchecked}),
              HasSubstr("v_mfma_f32_16x16x16f16"));
  EXPECT_THAT(code_of(product<f16>, on("gfx942")), HasSubstr("v_mfma_f32_16x16x16_f16"));
}

TEST(UnlistedAmdGpu, GetsPortableCodeOrAnError) {
  const LaunchedCompiler gfx1250{"amdgpu", "gfx1250"};
  EXPECT_THAT(code_of(product<f16>, gfx1250), AllOf(HasSubstr("v_fma"), Not(HasSubstr("wmma"))));
  EXPECT_THAT(code_of(sum<f32>, gfx1250), AllOf(HasSubstr("ds_bpermute"), Not(HasSubstr("_dpp"))));
  for (const std::string_view back_end : {"hip", "amdgpu"})
    EXPECT_THAT(error_of([&] { code_of(product<f16>, {back_end, "gfx1299"}); }),
                HasSubstr("does not know the architecture gfx1299"));
}

}  // namespace
}  // namespace kiln
