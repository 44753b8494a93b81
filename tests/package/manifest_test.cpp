#include <kiln/package/manifest.hpp>

#include <gmock/gmock.h>

#include "tests/support/errors.hpp"

namespace kiln::package {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Strings = std::vector<std::string>;

const std::string kGeneral = "[general]\nname = \"relu\"\nbackends = [\"cpu\"]\n";
const std::string kFourth = kGeneral + "version = 2\nlicense = \"MIT\"\n";
const std::string kFifth = kFourth + "edition = 5\n";
const std::string kSixth = kFourth + "edition = 6\n";
const std::string kKernel = kFifth + "[torch]\n[kernel.k]\n";

// Every key of edition 5, but for the other two frameworks'.
constexpr std::string_view kWhole = R"(
[general]
name = "all-2"
version = 3
edition = 5
license = "Größe \"1\"\n"
backends = ["xpu", "cuda", "tpu"]
upstream = "https://example.org/a.git"
source = "git@example.org:a/b.git"
python-depends = []
kernel-depends = [{ repo-id = "a/b", version = 1 }, { repo-id = "a/c", revision = "main" }]
hub = { repo-id = "a/all", branch = "b" }
cuda = { minver = "12.80", maxver = "13.00", python-depends = ["x"], kernel-depends = [] }
xpu.python-depends = ["y"]
neuron.kernel-depends = [{ repo-id = "a/d", version = 0 }]
tpu = {}

[torch]
src = ["b.cpp", "a.cpp"]
include = []
pyext = ["json"]
minver = "2.9"
maxver = "2.10"
cxx-flags = ["-DA=\"b c\""]
stable-abi = { cuda = "2.9", cpu = "2.10" }

[kernel]
"a.b" = { backend = "cpu", depends = [], src = ["é f.cpp"], include = [] }
m = { backend = "metal", depends = ["metal-cpp", "torch"], src = [] }
r = { backend = "rocm", depends = [], src = [], rocm-archs = ["gfx942"], hip-flags = [] }
x = { backend = "xpu", depends = ["sycl_tla"], src = [], sycl-flags = ["-x"], cxx-flags = ["-y"] }

[kernel.c]
backend = "cuda"
depends = ["cutlass_4_5"]
src = ["c.cu"]
cuda-capabilities = ["9.0a", "8.0+PTX"]
cuda-flags = []
cuda-minver = "12.9"
)";

template <class T>
concept HasCudaFlags = requires(T kernel) { kernel.cuda_flags; };
static_assert(HasCudaFlags<Cuda> && !HasCudaFlags<Cpu> && !HasCudaFlags<Rocm>);

TEST(Manifest, HoldsEachKernelsOwnFields) {
  const Manifest manifest = Manifest::parse(kWhole);
  const Kernel& cpu = manifest.kernels.at("a.b");
  EXPECT_EQ(cpu.backend(), Backend::cpu);
  EXPECT_THAT(cpu.src(), ElementsAre("é f.cpp"));
  EXPECT_EQ(cpu.include(), Strings{});
  EXPECT_EQ(cpu.cxx_flags(), std::nullopt);
  EXPECT_THAT(manifest.kernels.at("m").depends(), ElementsAre(Dependency::metal_cpp, Dependency::torch));
  EXPECT_EQ(manifest.kernels.at("r").backend(), Backend::rocm);
  EXPECT_EQ(std::get<Xpu>(manifest.kernels.at("x")).sycl_flags, Strings{"-x"});
  const auto& cuda = std::get<Cuda>(manifest.kernels.at("c"));
  EXPECT_THAT(cuda.cuda_capabilities.value(), ElementsAre(Capability{9, 0, 'a'}, Capability{8, 0, '\0', true}));
  EXPECT_EQ(cuda.cuda_minver, Version("12.9"));
}

TEST(Manifest, SurvivesWritingAndReadingBack) {
  const Manifest manifest = Manifest::parse(kWhole);
  const Manifest again = Manifest::parse(manifest.to_toml());
  EXPECT_TRUE(again == manifest);
  EXPECT_EQ(again.general.cuda->maxver->text(), "13.00");
}

TEST(Manifest, ConvertsEdition3) {
  Manifest manifest = Manifest::parse(kGeneral);
  EXPECT_TRUE(manifest.framework == Framework{TorchNoarch{}});
  EXPECT_THAT(error_of([&] { return manifest.to_toml(); }), HasSubstr("needs a version and a license"));
  manifest.general.version = 2;
  manifest.general.license = "MIT";
  EXPECT_TRUE(manifest == Manifest::parse(kFifth + "[torch-noarch]\n"));
  EXPECT_THAT(manifest.to_toml(), HasSubstr("[torch-noarch]"));
  EXPECT_THAT(std::get<TvmFfi>(Manifest::parse(kGeneral + "[tvm-ffi]\nsrc = ['a.cpp']").framework).src,
              ElementsAre("a.cpp"));
}

TEST(Manifest, ConvertsEdition4) {
  const std::string rest = "source = 'https://example.org/a'\n[torch]\nstable-abi = '2.9'\ncxx-flags = ['-g']\n";
  const Manifest manifest = Manifest::parse(kFourth + rest);
  EXPECT_TRUE(manifest == Manifest::parse(kFifth + rest));
  EXPECT_EQ(std::get<Version>(std::get<Torch>(manifest.framework).stable_abi.value()), Version("2.9"));
  EXPECT_THAT(manifest.to_toml(), HasSubstr("edition = 5"));
}

TEST(Manifest, ChangesEditionWithoutLoss) {
  Manifest manifest = Manifest::parse(kWhole);
  EXPECT_EQ(manifest.general.edition, 5);
  manifest.general.edition = 6;
  const std::string text = manifest.to_toml();
  for (const char* backend : {"cpu", "cuda", "metal", "rocm", "xpu"})
    EXPECT_THAT(text, HasSubstr(std::string("language = \"cpp-") + backend));
  EXPECT_TRUE(Manifest::parse(text) == manifest);
}

TEST(Manifest, HoldsWhatEdition6Adds) {
  Manifest manifest = Manifest::parse(kSixth + R"(build-layout = "zip"
    [tvm-ffi]
    [kernel]
    a = { language = "cpp-cpu", depends = ["torch-stable-abi-shim"], src = [] }
    c = { language = "rust-cpu", cargo-manifest = "Cargo.toml", src = ["src"] }
    o = { language = "rust-cuda-oxide", cargo-manifest = "o.toml", src = [], cuda-capabilities = ["9.0"] }
    t = { language = "rust-cutile", cargo-manifest = "t.toml", src = [], tileiras-minver = "13.10" }
  )");
  EXPECT_EQ(manifest.general.build_layout, BuildLayout::zip);
  EXPECT_THAT(manifest.kernels.at("a").depends(), ElementsAre(Dependency::torch_stable_abi_shim));
  EXPECT_EQ(manifest.rust_kernels.at("c").backend(), Backend::cpu);
  EXPECT_EQ(manifest.rust_kernels.at("o").backend(), Backend::cuda);
  EXPECT_EQ(manifest.rust_kernels.at("o").cargo_manifest(), "o.toml");
  EXPECT_EQ(std::get<RustCutile>(manifest.rust_kernels.at("t")).tileiras_minver, Version("13.10"));
  EXPECT_TRUE(Manifest::parse(manifest.to_toml()) == manifest);

  manifest.general.edition = 5;
  EXPECT_THAT(error_of([&] { return manifest.to_toml(); }), HasSubstr("needs `edition = 6`"));
  manifest.kernels["c"] = Cpu{};
  EXPECT_THAT(error_of([&] { return manifest.to_toml(); }), HasSubstr(R"(are both named "c")"));
}

TEST(Manifest, TakesGitUrlsAsTheyAreWritten) {
  const auto with = [](const std::string& url) { return Manifest::parse(kGeneral + "upstream = '" + url + "'"); };
  for (const char* url : {"git+https://example.org/a.git", "git+ssh://git@example.org:22/a", "git+http://[::1]/a",
                          "HTTPS://example.org/a b", "git@example.org:a/b.git"})
    EXPECT_EQ(with(url).general.upstream, url);
  for (const auto& mistake : {std::pair{"example.org/a", "write SCHEME://host/path"},
                              {"ftp://example.org/a", "write SCHEME://host/path"},
                              {"git@example.org:/a", "write SCHEME://host/path"},
                              {"ssh://git@example.org:a/b.git", "must be a port"},
                              {"https://", "it has no host"},
                              {"https://10.0.0.256/a", "no valid name or address"}})
    EXPECT_THAT(error_of([&] { return with(mistake.first); }), HasSubstr(mistake.second));
}

TEST(Manifest, IsTheSameHoweverItWasSaved) {
  std::string saved = "\xef\xbb\xbf# Größe\n";
  for (const char c : kWhole) saved += c == '\n' ? std::string(" \r\n\t") : std::string(1, c);
  EXPECT_TRUE(Manifest::parse(saved) == Manifest::parse(kWhole));
}

TEST(Manifest, TakesAnyNumberOfDotsInStringsAndComments) {
  const std::string dots(2000, '.');
  for (const std::string quotes : {"'", "\"", "'''", R"(""")"}) {
    std::string text = kGeneral;
    text.append("# it's ").append(dots).append("\nlicense = ").append(quotes).append(dots).append(quotes);
    EXPECT_EQ(Manifest::parse(text).general.license, dots);
  }
  EXPECT_EQ(Manifest::parse(kGeneral + R"(license = "\")" + dots + '"').general.license, '"' + dots);
}

TEST(Manifest, RefusesToWriteWhatItWouldNotRead) {
  Manifest manifest = Manifest::parse(kWhole);
  manifest.kernels["new"] = Cpu{.src = {"../a.cpp"}};
  EXPECT_THAT(error_of([&] { return manifest.to_toml(); }), HasSubstr("leaves the package"));
  EXPECT_THAT(error_of([&] { return manifest.to_json(); }), HasSubstr("leaves the package"));
}

TEST(Version, ComparesByNumber) {
  EXPECT_LT(Version("2.9"), Version("2.10"));
  EXPECT_LT(Version("2.9"), Version("2.9.0.1"));
  EXPECT_EQ(Version("13"), Version("13.0.0"));
  for (const char* bad : {"", "1.", ".1", "1..2", "v1", "1.2a", "-1", " 1", "99999999999999999999"})
    EXPECT_THAT(error_of([&] { return Version(bad); }), HasSubstr("is not a version")) << bad;
}

TEST(Manifest, NamesThePlaceAndTheCauseOfEachMistake) {
  const std::string cpu = kKernel + "backend = 'cpu'\ndepends = []\n";
  const std::string cutile =
      kSixth + "[tvm-ffi]\n[kernel.k]\nlanguage = 'rust-cutile'\ncargo-manifest = 'a'\nsrc = []\n";
  std::string deep = "a";
  for (int part = 0; part < 100'000; ++part) deep += ".','";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "1:1: there is no [general]"},
      {"[general\n", "1:9: "},
      {"\xff\xfe[", "1:1: it is saved as UTF-16"},
      {deep + " = 1", "1:1: a key has more than"},
      {kFifth + "[torhc]\n", R"(7:2: unknown key "torhc"; did you mean "torch"?)"},
      {kGeneral + "licence = 'MIT'", R"(4:1: unknown key "licence" in [general]; did you mean "license"?)"},
      {kKernel + "bakend = 'cpu'", R"(9:1: unknown key "bakend" in [kernel.k]; did you mean "backend"?)"},
      {cpu + "cxx_flags = []", R"(11:1: unknown key "cxx_flags" in [kernel.k]; did you mean "cxx-flags"?)"},
      {cpu + "colour = 1", "the choices are depends, src, include, cxx-flags, backend"},
      {cpu + "hip-flags = []", R"(11:1: the key "hip-flags" is for rocm kernels)"},
      {cpu, R"(8:1: [kernel.k] lacks the key "src")"},
      {cpu + "src = 'a.cpp'", "11:7: kernel.k.src must be a list, not a string"},
      {cpu + "src = ['é', 2]", "11:13: kernel.k.src[1] must be a string, not an integer"},
      {cpu + "src = ['a/../../b']", R"(11:8: kernel.k.src[0]: "a/../../b" leaves the package)"},
      {cpu + "src = []\ninclude = ['/usr']", "12:12: kernel.k.include[0]: \"/usr\" leaves the package"},
      {cpu + "src = ['*.cpp']", "is a glob"},
      {kKernel + "backend = 'neuron'", "9:11: kernel.k.backend cannot be \"neuron\""},
      {kKernel + "backend = 'cpu'\nsrc = []\ndepends = ['cutlass_3_7']", "11:12: kernel.k.depends[0] cannot be"},
      {kKernel + "backend = 'cuda'\nsrc = []\ndepends = []\ncuda-capabilities = ['80']", "12:22: "},
      {kFifth + "[torch]\nminver = 2.9", "8:10: torch.minver must be a string"},
      {kFifth + "[torch]\n[torch-noarch]", "8:1: a package has one framework"},
      {kFifth + "[tvm-ffi]", R"([tvm-ffi] lacks the key "src")"},
      {kFifth, "there is no [torch], [tvm-ffi], [torch-noarch] or [mlx-noarch]"},
      {kFifth + "[torch]\nminver = '2.9.1'", R"(8:10: torch.minver: "2.9.1" must have two numbers, as "2.9" has)"},
      {kFifth + "cuda.maxver = '13'", R"(must have two numbers, as "13.0" has)"},
      {kFifth + "build-layout = 'zip'", "7:1: general.build-layout needs `edition = 6`"},
      {kFifth + "[mlx-noarch]", "7:1: [mlx-noarch] needs `edition = 6`"},
      {kKernel + "language = 'cpp-cpu'", "9:1: kernel.k.language needs `edition = 6`"},
      {kSixth + "[mlx-noarch]", "3:13: [mlx-noarch] is only for metal, not for cpu"},
      {kSixth + "[torch]\n[kernel.k]\nbackend = 'rocm'",
       R"(9:1: edition 6 has "language" in place of "backend", as in language = "cpp-rocm")"},
      {kSixth + "[torch]\n[kernel.k]\nlanguage = 'rust-cpu'\ncargo-manifest = 'a'\nsrc = []",
       "9:12: [kernel.k] is in Rust, which needs [tvm-ffi]"},
      {cutile + "tileiras-minver = '13.1'", "12:19: kernel.k.tileiras-minver must be at least 13.2"},
      {cutile + "cuda-capabilities = []",
       "is for cpp-cuda, rust-cuda-oxide kernels, and the language of [kernel.k] is rust-cutile"},
      {kFifth + "kernel-depends = [{repo-id = 'a/b'}]", R"(7:19: general.kernel-depends[0] needs either "version")"},
      {kFifth + "upstream = 'here'", "is not a git URL"},
      {kFourth + "edition = 4", "6:11: edition 4 is unknown"},
      {kGeneral + "edition = 5\nversion = 1", R"([general] lacks the key "license")"},
      {kGeneral + "version = -1", "4:11: general.version must not be negative"},
      {"[general]\nname = 'Relu'", "2:8: general.name"},
      {kFourth + "kernel-depends = []\n[torch]", "6:1: general.kernel-depends needs `edition = 5`"},
      {kFourth + "[torch]\nstable-abi.cpu = '2.9'", "torch.stable-abi as a table needs `edition = 5`"},
      {kFourth + "tpu = {}\n[torch]", "6:1: general.tpu needs `edition = 5`"},
      {kGeneral + "[torch]\ncxx-flags = []",
       "5:1: torch.cxx-flags is not in edition 3, which a file with no general.version"},
      {kGeneral + "[torch-noarch]", "4:1: [torch-noarch] is not in edition 3"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(error_of([&] { return Manifest::parse(mistake.first); }),
                testing::AllOf(testing::StartsWith("build.toml:"), HasSubstr(mistake.second)));
  }
}

}  // namespace
}  // namespace kiln::package
