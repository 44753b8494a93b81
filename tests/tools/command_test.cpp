#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "ir/limits.hpp"
#include "tests/support/large_frame.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

constexpr std::string_view kSquares = R"(kir 1
kernel "größe"
cube_dim 64 1 1
@in = buffer const f32x4
@out = buffer f32x4
body {
  %i: u32 = absolute_pos
  %x: f32x4 = load @in[%i]
  %y: f32x4 = mul %x, %x
  store @out[%i], %y
  return
}
)";

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// Each test works in a folder of its own, which starts with k.kir.
class Command : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string folder = (fs::temp_directory_path() / "kiln-command-XXXXXX").string();
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    root_ = folder;
    fs::create_directory(root_ / "work");
    fs::current_path(root_ / "work");
    setenv("KILN", KILN_COMMAND, 1);
    write("k.kir", kSquares);
  }

  void TearDown() override {
    fs::current_path(fs::temp_directory_path());
    fs::remove_all(root_);
  }

  static void write(const fs::path& path, std::string_view text) { std::ofstream(path, std::ios::binary) << text; }

  static std::string read(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  static std::vector<std::string> files() {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(".")) names.push_back(entry.path().filename());
    return names;
  }

  static Outcome run(std::string_view script) {
    const std::string line = fmt::format(R"(kiln() {{ "$KILN" "$@"; }}; ({}) >../out 2>../err)", script);
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor): as a user would run it.
    return {WEXITSTATUS(status), read("../out"), read("../err")};
  }

  static std::string output_of(std::string_view script) {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, 0) << script;
    EXPECT_EQ(outcome.err, "") << script;
    return outcome.out;
  }

  static std::string failure_of(std::string_view script, int status = 1) {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, status) << script;
    EXPECT_EQ(outcome.out, "") << script;
    return outcome.err;
  }

 private:
  fs::path root_;
};

TEST_F(Command, PrintsItsVersion) { EXPECT_EQ(output_of("kiln --version"), "kiln " KILN_VERSION "\n"); }

TEST_F(Command, EachHelpHasAnExample) {
  EXPECT_THAT(output_of("kiln --help"), AllOf(HasSubstr("devices"), HasSubstr("Example:\n  kiln compile")));
  EXPECT_THAT(output_of("kiln devices --help"), HasSubstr("Example:\n  kiln devices"));
  EXPECT_THAT(output_of("kiln compile --help"), AllOf(HasSubstr("--emit"), HasSubstr("Example:\n  kiln compile")));
}

TEST_F(Command, BadUsageExitsTwo) {
  EXPECT_THAT(failure_of("kiln", 2), HasSubstr("Usage"));
  EXPECT_THAT(failure_of("kiln bake", 2), HasSubstr("bake"));
  EXPECT_THAT(failure_of("kiln compile --target cpu", 2), HasSubstr("FILE"));
  EXPECT_THAT(failure_of("kiln compile k.kir", 2), HasSubstr("--target"));
  EXPECT_THAT(failure_of("kiln compile k.kir --target z80", 2), AllOf(HasSubstr("z80"), HasSubstr("cpu")));
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu --emit smoke", 2), HasSubstr("report"));
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu --plane-dim 0", 2), HasSubstr("--plane-dim"));
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu -o ''", 2), HasSubstr("empty"));
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu -o ./k.kir", 2), HasSubstr("names the input file"));
  EXPECT_EQ(read("k.kir"), kSquares);
}

TEST_F(Command, ListsDevices) {
  EXPECT_THAT(output_of("kiln devices"), AllOf(HasSubstr("cpu"), HasSubstr("interp"), HasSubstr("1024")));
}

TEST_F(Command, ReportsAFullStandardOutput) {
  for (const std::string_view script : {"kiln devices >/dev/full", "kiln --version >/dev/full"}) {
    EXPECT_EQ(failure_of(script), "standard output: cannot write: No space left on device\n");
  }
}

TEST_F(Command, NamesAnUnreadableFile) {
  EXPECT_EQ(failure_of("kiln compile 'a b.kir' --target cpu"), "a b.kir: cannot read: No such file or directory\n");
  EXPECT_EQ(failure_of("kiln compile . --target cpu"), ".: cannot read: Is a directory\n");
}

TEST_F(Command, RefusesAnOversizeFile) {
  fs::resize_file("k.kir", std::uint64_t{1} << 40);  // Sparse, and too large to have been read.
  EXPECT_EQ(failure_of("kiln compile k.kir --target cpu"), "k.kir:1:1: the file is larger than the limit of 256 MiB\n");
  EXPECT_THAT(failure_of(fmt::format("head -c {} k.kir | kiln compile /dev/stdin --target cpu", ir::kMaxTextBytes + 1)),
              HasSubstr("larger than the limit of 256 MiB"));
}

TEST_F(Command, BadInputNamesThePlaceAndLeavesTheOutputAlone) {
  write("k.kir", kSquares.substr(0, kSquares.find("mul") + 2));
  write("old", "precious");
  EXPECT_EQ(failure_of("kiln compile k.kir --target cpu -o old"), "k.kir:9:15: there is no operation `mu`\n");
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu -o new"), StartsWith("k.kir:9:15: "));
  EXPECT_EQ(read("old"), "precious");
  EXPECT_THAT(files(), UnorderedElementsAre("k.kir", "old"));
}

TEST_F(Command, RefusesADivergentBarrier) {
  write("k.kir", R"(kir 1
kernel "k"
cube_dim 64 1 1
body {
  %first: bool = plane_elect
  if %first {
    sync_cube
  }
  return
})");
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu"), AllOf(StartsWith("k.kir:7:5: "), HasSubstr("k.kir:6:3")));
}

TEST_F(Command, WritesGpuSourceWithNothingFromTheVendors) {
  const std::string bare =
      "export KILN_NVRTC_LIBRARY=none.so KILN_HIPRTC_LIBRARY=none.so KILN_CUDA_LIBRARY=none.so; kiln ";
  const std::string compile = bare + "compile k.kir --target ";
  EXPECT_THAT(output_of(compile + "cuda --arch sm_90 --assume-exclusive --assume-aligned"),
              AllOf(HasSubstr("__launch_bounds__(64)"), HasSubstr("const f32x4* __restrict__ in,")));
  EXPECT_THAT(output_of(compile + "hip --emit report"),
              AllOf(HasSubstr("```hip"), HasSubstr("const packed_f32x4* in,")));
  EXPECT_THAT(failure_of(compile + "cuda --arch gfx90a"), AllOf(HasSubstr("unknown architecture"), HasSubstr("sm_90")));
  EXPECT_THAT(failure_of(compile + "hip --arch gfx1100 --plane-dim 64"), HasSubstr("has 32 units"));
#if defined(KILN_HAS_CUDA) && defined(KILN_HAS_HIP)
  EXPECT_THAT(failure_of(compile + "cuda --emit binary"), HasSubstr("KILN_NVRTC_LIBRARY"));
  EXPECT_THAT(failure_of(compile + "hip --emit binary"), HasSubstr("KILN_HIPRTC_LIBRARY"));
  EXPECT_THAT(output_of(bare + "devices"), HasSubstr("cuda: absent: none.so"));
#endif
#if defined(KILN_HAS_NVPTX) && defined(KILN_HAS_AMDGPU)
  EXPECT_THAT(output_of(compile + "nvptx --arch sm_120"), HasSubstr(".target sm_120"));
  EXPECT_THAT(output_of(compile + "amdgpu --arch gfx1100"), HasSubstr("s_endpgm"));
  EXPECT_THAT(output_of(compile + "amdgpu --emit binary"), StartsWith("\177ELF"));
#endif
}

TEST_F(Command, CompilesWgslWithNoLibrary) {
  constexpr std::string_view kWgsl = "KILN_WEBGPU_LIBRARY=none.so kiln compile k.kir --target wgsl";
  EXPECT_THAT(output_of(kWgsl), AllOf(HasSubstr("@compute"), HasSubstr("in_len: u32")));
  EXPECT_THAT(failure_of(fmt::format("{} --emit binary -o k.bin", kWgsl)), HasSubstr("no binary form"));
  EXPECT_THAT(failure_of(fmt::format("{} --arch sm_80", kWgsl)), HasSubstr("webgpu"));
  EXPECT_THAT(failure_of(fmt::format("{} --plane-dim 64", kWgsl)), HasSubstr("not 64"));
  EXPECT_THAT(output_of("KILN_WEBGPU_LIBRARY=none.so kiln devices"), HasSubstr("webgpu: absent: "));
}

#ifdef KILN_HAS_VULKAN

TEST_F(Command, CompilesSpirvWithNoDriver) {
  constexpr std::string_view kSpirv = "KILN_VULKAN_LIBRARY=none.so kiln compile k.kir --target spirv";
  EXPECT_THAT(output_of(kSpirv), AllOf(HasSubstr("OpEntryPoint GLCompute"), HasSubstr("%in_len")));
  EXPECT_EQ(output_of(fmt::format("{} --emit binary -o k.spv && spirv-val --target-env vulkan1.3 k.spv", kSpirv)), "");
  EXPECT_THAT(failure_of(fmt::format("{} --arch sm_80", kSpirv)), HasSubstr("vulkan1.3"));
  EXPECT_THAT(output_of("KILN_VULKAN_LIBRARY=none.so kiln devices"), HasSubstr("vulkan: absent: none.so"));
}

#endif

#ifdef KILN_HAS_CPU

constexpr std::string_view kCompile = "kiln compile k.kir --target cpu";

std::string compile(std::string_view more) { return fmt::format("{} {}", kCompile, more); }

TEST_F(Command, EmitsSourceByDefault) {
  const std::string source = output_of(kCompile);
  EXPECT_THAT(source, AllOf(HasSubstr("define "), HasSubstr("fmul")));
  EXPECT_EQ(output_of(compile("--emit source")), source);
  EXPECT_EQ(output_of(compile("-o 'ö ut.ll'")), "");
  EXPECT_EQ(read("ö ut.ll"), source);
  EXPECT_THAT(output_of("cat k.kir | kiln compile /dev/stdin --target cpu"), HasSubstr("fmul"));
}

TEST_F(Command, EmitsABinaryAndAReport) {
  EXPECT_THAT(output_of(compile("--emit binary")), StartsWith("\177ELF"));
  EXPECT_THAT(output_of(compile("--emit report")), AllOf(StartsWith("name: \"größe\"\ncube_dim: (64, 1, 1)\n"),
                                                         HasSubstr("```llvm\n" + output_of(kCompile))));
}

TEST_F(Command, OptionsReachTheCompiler) {
  const auto binary = [](std::string_view options) {
    return output_of(compile(fmt::format("--emit binary {}", options)));
  };
  EXPECT_NE(binary("--arch x86-64-v2"), binary("--arch x86-64-v4"));
  EXPECT_NE(binary("--plane-dim 4"), binary("--plane-dim 8"));
  for (const std::string_view promise : {"--assume-exclusive", "--assume-aligned", "--assume-small"}) {
    EXPECT_NE(output_of(compile(fmt::format("--emit report {}", promise))), output_of(compile("--emit report")))
        << promise;
  }
  EXPECT_THAT(failure_of(compile("--arch z80")), HasSubstr("z80"));
  EXPECT_THAT(failure_of(compile("--plane-dim 5")), HasSubstr("5"));
}

TEST_F(Command, ReportsWriteErrorsAndLeavesTheOutputAlone) {
  write("old", "precious");
  EXPECT_EQ(failure_of("ulimit -f 1; " + compile("-o old")), "old: cannot write: File too large\n");
  EXPECT_EQ(failure_of(compile("-o missing/k.ll")), "missing/k.ll: cannot write: No such file or directory\n");
  EXPECT_EQ(failure_of(compile("-o .")), ".: cannot write: Is a directory\n");
  EXPECT_THAT(failure_of(compile(">/dev/full")), HasSubstr("No space left on device"));
  EXPECT_EQ(read("old"), "precious");
  EXPECT_THAT(files(), UnorderedElementsAre("k.kir", "old"));
}

TEST_F(Command, ReplacingAnOutputKeepsItsLinkAndPermissions) {
  write("old", "stale");
  fs::permissions("old", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("old", "link");
  output_of(compile("-o link"));
  EXPECT_TRUE(fs::is_symlink("link"));
  EXPECT_THAT(read("old"), AllOf(HasSubstr("define "), Not(HasSubstr("stale"))));
  EXPECT_EQ(fs::status("old").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Command, WritesIntoAPipe) {
  EXPECT_THAT(output_of("mkfifo pipe; timeout 60 cat pipe & " + compile("-o pipe; wait")), HasSubstr("define "));
  EXPECT_TRUE(fs::is_fifo("pipe"));
}

#else

TEST_F(Command, SaysWhyATargetIsMissing) {
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu"), AllOf(HasSubstr("LLVM 22"), Not(HasSubstr("k.kir"))));
}

#endif

TEST_F(Command, ShowsAndClearsTheCacheAndNothingElse) {
  const std::string kiln = "unset KILN_CACHE; KILN_CACHE_DIR=cache kiln cache ";
  EXPECT_THAT(output_of(kiln + "info"),
              AllOf(HasSubstr("/work/cache\nstate: on\nkernels: 0\n"), HasSubstr("1024 MiB")));
  fs::create_directory("cache");
  write("cache/" + std::string(32, 'a') + ".kernel", "x");
  write("cache/notes.txt", "x");
  EXPECT_THAT(output_of(kiln + "info"), HasSubstr("kernels: 1\ntuning results: 0\n"));
  EXPECT_THAT(output_of(kiln + "clear"), StartsWith("removed kernels: 1,"));
  EXPECT_EQ(output_of("ls cache"), "notes.txt\n");
  EXPECT_THAT(failure_of("KILN_CACHE_DIR=k.kir kiln cache info"), HasSubstr("k.kir: cannot read"));
  EXPECT_THAT(failure_of("kiln cache", 2), HasSubstr("subcommand"));
}

#ifdef KILN_HAS_CPU
TEST_F(Command, MakesALibraryThatNeedsNothingOfKiln) {
  write("main.c", R"(#include "squares.h"
    #include <stdio.h>
    int main(void) {
      float in[1000], out[1000] = {0};
      for (int i = 0; i < 1000; ++i) in[i] = (float)i;
      puts(gr_e_launch(5, 1, 1, in, 999, out, 1000));
      puts(gr_e_launch(1u << 27, 1, 1, in, 1000, out, 1000));
      if (gr_e_launch(5, 1, 1, in, 1000, out, 996) != NULL) return 1;
      for (int i = 0; i < 1000; ++i) if (out[i] != (i < 996 ? in[i] * in[i] : 0)) return 2;
      return 0;
    })");
  output_of("kiln compile k.kir --target cpu --emit library -o squares.o");
  for (const std::string compiler : {"cc -std=c99", "cc -fopenmp", "c++ -x c++"}) {
    EXPECT_EQ(output_of(compiler +
                        " -Wall -Wextra -pedantic -Werror main.c -x none squares.o -lm && OMP_NUM_THREADS=3 ./a.out"),
              "arg1_in_length is not a multiple of 4\nabsolute_pos overflows the u32 that the kernel reads it as\n");
  }
  output_of("cc -shared squares.o -o libsquares.so");
  EXPECT_THAT(failure_of("kiln compile k.kir --target cpu --emit library", 2), HasSubstr("-o NAME.o"));
  EXPECT_THAT(failure_of("kiln compile k.kir --target cuda --emit library -o k.o", 2), HasSubstr("--target cpu"));
}

TEST_F(Command, ReplacesOnlyAHeaderOfItsOwn) {
  const std::string compile = "kiln compile k.kir --target cpu --emit library -o k.o";
  write("k.h", "int mine;\n");
  EXPECT_THAT(failure_of(compile, 2), HasSubstr("k.h would be lost"));
  EXPECT_EQ(read("k.h"), "int mine;\n");
  fs::remove("k.h");
  fs::create_symlink("absent/k.h", "k.h");
  EXPECT_THAT(failure_of(compile), HasSubstr("k.h: cannot write"));
  EXPECT_THAT(files(), ::testing::UnorderedElementsAre("k.kir", "k.h"));
  fs::remove("k.h");
  output_of(compile);
  output_of(compile + " --assume-small");
  EXPECT_THAT(read("k.h"), HasSubstr("at most 2^30 elements"));
}

TEST_F(Command, MakesALibraryThatChecksItsAssumptionsAndIgnoresTheFloatMode) {
  write("main.c", R"(#define _GNU_SOURCE
    #include "squares.h"
    #include <fenv.h>
    #include <stdio.h>
    int main(void) {
      static float in[1000] __attribute__((aligned(16))), out[1000] __attribute__((aligned(16)));
      const volatile float x = 1 + 0x1p-23f;
      const float square = x * x;
      for (int i = 0; i < 1000; ++i) in[i] = x;
      puts(gr_e_launch(5, 1, 1, in, 8, in + 4, 8));
      puts(gr_e_launch(5, 1, 1, in + 1, 8, out, 8));
      feclearexcept(FE_ALL_EXCEPT);
      fesetround(FE_UPWARD);
      feenableexcept(FE_ALL_EXCEPT);
      if (gr_e_launch(5, 1, 1, in, 1000, out, 1000) != NULL || fetestexcept(FE_ALL_EXCEPT) != 0) return 1;
      fedisableexcept(FE_ALL_EXCEPT);
      for (int i = 0; i < 1000; ++i) if (out[i] != square) return 2;
      return x * x > square ? 0 : 3;
    })");
  output_of("kiln compile k.kir --target cpu --emit library --assume-exclusive --assume-aligned -o squares.o");
  for (const std::string compiler : {"cc -std=c99", "cc -fopenmp", "c++ -x c++ -U_GNU_SOURCE"}) {
    EXPECT_THAT(
        output_of(compiler + " -Wall -Wextra -Werror main.c -x none squares.o -lm && OMP_NUM_THREADS=3 ./a.out"),
        AllOf(HasSubstr("arg1_in: it overlaps another buffer"), HasSubstr("arg1_in: it starts within a line")));
  }
}

TEST_F(Command, MakesALibraryThatBringsTheStackForALargeFrame) {
  write("spills.kir", kernel_with_large_frame());
  write("main.c", R"(#include "spills.h"
    static uint64_t data[1 << 16];
    int main(void) { return spills_launch(4, 1, 1, data, 1 << 16) != NULL || data[0] != 1 || data[40000] != 1; })");
  output_of("kiln compile spills.kir --target cpu --plane-dim 32 --assume-small --emit library -o spills.o");
  output_of("cc -fopenmp main.c spills.o -lm && ulimit -s 64 && env -i OMP_NUM_THREADS=2 ./a.out");
}
#endif

}  // namespace
}  // namespace kiln
