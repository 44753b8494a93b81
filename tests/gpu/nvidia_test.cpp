// What NVIDIA's own tools make of the two routes' code.
#include <kiln/ir/text.hpp>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "codegen/targets/cuda/toolkit.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "ir/pipeline.hpp"
#include "tests/gpu/workloads.hpp"
#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using Stage = CudaCompiler::Stage;

const std::string kHandWritten =
#include "cuda_kernels.inc"
    ;

// What a tool of the toolkit prints about a file.
std::string run_tool(std::string_view command, const std::string& file, const std::string& contents) {
  const std::filesystem::path folder = fmt::format("{}kiln-nvidia-{}", ::testing::TempDir(), getpid());
  std::filesystem::create_directory(folder);
  std::ofstream(folder / file) << contents;
  const std::string line =
      fmt::format("cd '{}' && '{}'/{} {} -o out >log 2>&1", folder.string(), KILN_CUDA_TOOLS, command, file);
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  std::string log = (std::ostringstream() << std::ifstream(folder / "log").rdbuf()).str();
  std::filesystem::remove_all(folder);
  EXPECT_EQ(status, 0) << log;
  return log;
}

struct Usage {
  int registers;
  int spilled_bytes;
};

Usage usage_of(const std::string& ptx, const std::string& symbol, const std::string& arch) {
  const std::string log = run_tool(fmt::format("ptxas -v -arch={} -e {}", arch, symbol), "k.ptx", ptx);
  const auto number = [&](const char* pattern) {
    std::smatch match;
    return std::regex_search(log, match, std::regex(pattern)) ? std::stoi(match[1]) : throw std::runtime_error(log);
  };
  return {number("Used (\\d+) registers"), number("(\\d+) bytes spill stores")};
}

template <class C>
class Nvidia : public ::testing::Test {};
using Compilers = ::testing::Types<CudaCompiler, NvptxCompiler>;
TYPED_TEST_SUITE(Nvidia, Compilers, );

TYPED_TEST(Nvidia, NeedsAboutTheRegistersOfHandWrittenCode) {
  for (const std::string arch : {"sm_80", "sm_90"}) {
    const std::string by_hand = codegen::cuda::run_nvrtc({"kernels.cu", kHandWritten}, arch, Stage::loadable);
    for (const auto& [name, kernel] : compile_workloads(TypeParam({arch, Stage::loadable}), Bounds::unchecked)) {
      const Usage theirs = usage_of(by_hand, name, arch);
      const Usage ours = usage_of(kernel.repr->bytes, kernel.repr->symbol, arch);
      fmt::print("{} {} {}: {} registers, and {} by hand\n", TypeParam::kLanguage, arch, name, ours.registers,
                 theirs.registers);
      EXPECT_LE(4 * ours.registers, 5 * theirs.registers) << name << " on " << arch;
      EXPECT_LE(ours.spilled_bytes, theirs.spilled_bytes) << name << " on " << arch;
    }
  }
}

TYPED_TEST(Nvidia, MovesAlignedLinesWhole) {
  const Buffer<f32> all = host().empty<f32>(16);
  const auto ptx = [&](Bounds bounds, u32 first) {
    const Kernel twice{
        "twice",
        [](Array<Line<f32>> to, Array<const Line<f32>> from) { to[absolute_pos()] = from[absolute_pos()] * 2.F; },
        {.bounds = bounds}};
    return twice
        .compile(TypeParam({.stage = Stage::loadable}), {64}, lines(all.slice(first, first + 4), 4),
                 lines(all.slice(first + 8, first + 12), 4))
        .repr->bytes;
  };
  for (const Bounds bounds : {Bounds::checked, Bounds::unchecked}) {
    EXPECT_THAT(ptx(bounds, 0), AllOf(ContainsRegex("ld.global.nc.(v4.[bfu]32|v2.b64)"),
                                      ContainsRegex("st.global.(v4.[bfu]32|v2.b64)")));
    EXPECT_THAT(ptx(bounds, 1), Not(ContainsRegex("(ld|st).global.(nc.)?(v[24]|[bu]64)")));
  }
}

TYPED_TEST(Nvidia, KeepsStrictMathUnfused) {
  const auto ptx = [](Math math) {
    const Kernel kernel{"k", [](Array<f32> a) { a[0] = a[1] * a[2] + a[3]; }, {math, Bounds::unchecked}};
    return kernel.compile(TypeParam({.stage = Stage::loadable}), {1}, host().empty<f32>(4)).repr->bytes;
  };
  EXPECT_THAT(ptx(Math::standard), HasSubstr("fma.rn"));
  EXPECT_THAT(ptx(Math::strict), AllOf(HasSubstr("mul.rn"), Not(HasSubstr("fma.rn"))));
}

TEST(Nvcc, CompilesTheSourceUnchanged) {
  for (const auto& [name, kernel] : compile_workloads(CudaCompiler({.stage = Stage::source}), Bounds::checked)) {
    EXPECT_EQ(run_tool("nvcc -cubin -arch=sm_80", "k.cu", kernel.source), "") << name;
  }
}

TEST(Nvcc, TakesAnyNamesAndPaths) {
  std::string text = "kir 1\nkernel \"a\\x0ab */ größe\"\ncube_dim 33 1 1\nfile 0 \"C:\\\\x\\\"\\x0a#error.cpp\"\n";
  std::string body;
  for (const char* name : {"float", "min", "expf", "threadIdx", "NAN", "linux", "stdin", "u32", "n0", "v1", "x",
                           "x_len", "_Y", "plane_shuffle", "clear"}) {
    text += fmt::format("@{} = buffer f32\n", name);
    body += fmt::format("  store @{}[%i], %y at 0:7\n", name);
  }
  text += "body {\n  %i: u32 = unit_pos\n  %x: f32 = cast %i\n  %e: f32 = exp %x\n  %y: f32 = plane_max %e\n" + body +
          "  return\n}\n";
  const ir::Function function = ir::prepare(ir::parse(text, "names.kir"));
  const std::string source = CudaCompiler({.source_lines = true}).compile(function).source;
  EXPECT_THAT(source, AllOf(HasSubstr("float* x, u32 x_len_"), HasSubstr("#line 7")));
  EXPECT_EQ(run_tool("nvcc -cubin -arch=sm_80", "k.cu", source), "");
}

TEST(SourceLines, TakeAnyPathAndName) {
  std::string long_path;
  for (int letter = 0; letter < 3000; ++letter) long_path += "é";
  for (const std::string& odd : {std::string(R"(/home/josé/\"a\\b\x0a\x00\xff.cpp)"), long_path, std::string()}) {
    const std::string text = fmt::format(
        "kir 1\nkernel \"{0}\"\ncube_dim 1 1 1\nfile 0 \"{0}\"\n@x = buffer u32\nbody {{\n%i: u32 = cube_pos at 0:3\n"
        "store @x[%i], %i at 0:4\nreturn\n}}\n",
        odd);
    const ir::Function function = ir::prepare(ir::parse(text, "odd.kir"));
    EXPECT_THAT(NvptxCompiler({.source_lines = true}).compile(function).repr->bytes, HasSubstr("ELF"));
    EXPECT_THAT(CudaCompiler({.source_lines = true}).compile(function).repr->bytes, HasSubstr("ELF"));
  }
}

TEST(Nvptx, HasMathOfItsOwnWhereThereIsNoLibdevice) {
  const Kernel kernel{"k", [](Array<f32> a) { a[0] = exp(a[1]); }};
  const auto ptx = [&] { return kernel.compile(NvptxCompiler{}, {1}, host().empty<f32>(2)).source; };
  EXPECT_THAT(ptx(), HasSubstr("ex2.approx"));
  setenv("KILN_LIBDEVICE", "off", 1);
  EXPECT_THAT(ptx(), AllOf(HasSubstr("fma.rn"), Not(HasSubstr("ex2.approx"))));
  setenv("KILN_LIBDEVICE", "missing.bc", 1);
  EXPECT_THAT(error_of(ptx), HasSubstr("missing.bc"));
  unsetenv("KILN_LIBDEVICE");
}

TEST(NvidiaErrors, CarryTheVendorsMessage) {
  EXPECT_THAT(error_of([] { codegen::cuda::run_nvrtc({"bad.cu", "\nint x = y;"}, "sm_80"); }),
              AllOf(HasSubstr("bad.cu(2)"), HasSubstr("\"y\" is undefined")));
  EXPECT_THAT(error_of([] { codegen::cuda::run_nvrtc({"k", ""}, "sm_999"); }), HasSubstr("--gpu-architecture"));
  EXPECT_THAT(error_of([] { codegen::cuda::assemble_ptx(".version 7.0\n.target sm_80\nnonsense", "sm_80"); }),
              HasSubstr("nonsense"));
}

}  // namespace
}  // namespace kiln
