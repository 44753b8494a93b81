#include <kiln/ir/interpreter.hpp>
#include <kiln/ir/text.hpp>

#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <limits>
#include <locale>
#include <random>

#include "ir/builder.hpp"
#include "ir/report_log.hpp"
#include "tests/ir/kir_source.hpp"

namespace kiln::ir {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string reprint(std::string_view text) { return print(parse(text, "k.kir")); }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string constant_kernel(Type type, Bits bits) {
  Function function;
  Builder out(function);
  out.constant(type, bits);
  out.emit(Op::return_);
  return print(function);
}

TEST(Text, PrintsTheCanonicalForm) {
  const std::string text = R"(kir 2
kernel "größe"
cube_dim 8 4 2
math fast
bounds unchecked
file 0 "C:\\src\\a.cpp"
file 1 "b.hpp"

@x = buffer const f32x4                                   at 0:3
@1 = extent u64
@x.2 = shared u32[16]

body {
  %0: u32 = unit_pos y                                    at 1:7
  %1: u64 = absolute_pos
  %2: bool = plane_elect
  %3: f32x4 = load @x[%1] if %2
  %4: u32, %5: bool = loop (%6: u32 = %0, %7: bool = %2) {  at 0:9
    if %7 {
      break %6, %7
    }
    %8: u32 = if %2 {
      %9: u32 = atomic_compare_swap @x.2[%6], %0, %6
      yield %9
    } else {
      return
    }
    continue %8, %2
  }
  if %5 {
  } else {
    store @x.2[%4], %4 if %2
  }
  %10: u32 = for %11: u32 = %0 above %4 step %0 wrapping unroll 4 (%12: u32 = %4) {
    copy @x.2[%11], @x.2[%12]
    continue %11
  }
  return
}
)";
  EXPECT_EQ(reprint(text), text);
  const Function function = parse(text, "k.kir");
  EXPECT_EQ(function.cube_dim, (CubeDim{8, 4, 2}));
  EXPECT_EQ(function.math, Math::fast);
  EXPECT_EQ(function.bounds, Bounds::unchecked);
  EXPECT_EQ(function.resources[1].name, "");
  EXPECT_EQ(function.resources[2].name, "x");
  EXPECT_EQ(describe(function, function.resources[0].location), "C:\\src\\a.cpp:3");
}

TEST(Text, EqualFunctionsPrintEqually) {
  EXPECT_EQ(reprint(kir(R"(file 5 "unused";file 9 "a.cpp";math standard)",
                        "%größe: bool = plane_elect at 9:4;if %größe {;yield;} else {;yield;};return // Done.")),
            reprint(kir(R"(file 0 "a.cpp")", "%0: bool = plane_elect at 0:4;if %0 {;};return")));
}

TEST(Text, VersionOneStaysReadable) {
  const Function function = parse(fixture("version1.kir"), "version1.kir");
  EXPECT_EQ(function.name, "größe \"1\" \\ \t");
  EXPECT_EQ(reprint(print(function)), print(function));

  const std::array<float, 6> in{0, 1, 0, 2, 0, 3};
  std::array<float, 4> out{};
  const std::array<std::uint64_t, 6> arguments{std::bit_cast<std::uint64_t>(in.data()),  3,
                                               std::bit_cast<std::uint64_t>(out.data()), 4,
                                               std::bit_cast<std::uint32_t>(0.5F),       10};
  Interpreter(function, 4).run(arguments, {1, 1, 1});
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  EXPECT_THAT(out, ElementsAre(5, -kInfinity, 15, -kInfinity));
}

TEST(Text, VersionOneMatricesAndReportsStayReadable) {
  const Function function = parse(fixture("version1_matrices.kir"), "version1_matrices.kir");
  EXPECT_EQ(reprint(print(function)), print(function));

  const ReportLog log(function);
  std::vector<std::uint32_t> words(log.words());
  std::array<float, 4> out{};
  const std::array<std::uint64_t, 4> arguments{std::bit_cast<std::uint64_t>(out.data()), 4,
                                               std::bit_cast<std::uint64_t>(words.data()), words.size()};
  Interpreter(function, 4).run(arguments, {1, 1, 1});
  EXPECT_THAT(out, ElementsAre(8, 8, 12, 12));
  const ReportLog::Section& prints = log.section(Op::print);
  EXPECT_EQ(log.printed(words[prints.count_word], std::span(words).subspan(prints.first_word, prints.record_words)),
            "product.cpp:20: unit 0 of cube (0, 0, 0): 2 of 2.00 {\n");
}

TEST(Text, TheManualNamesEveryOperationAndItsExampleParses) {
  const std::string manual = fixture("../../../docs/kir.md");
  for (const OpInfo& row : kOps) {
    if (row.form == Form::bound || row.form == Form::fragments) continue;
    EXPECT_TRUE(manual.find(fmt::format("`{}`", row.name)) != std::string::npos) << row.name;
  }
  const std::size_t start = manual.find("kir 2\n");
  EXPECT_EQ(parse_error(manual.substr(start, manual.find("```", start) - start)), "no error");
}

TEST(Text, WritesConstantsAsPeopleDo) {
  EXPECT_THAT(constant_kernel(kF32, std::bit_cast<std::uint32_t>(0.1F)), HasSubstr("f32 = constant 0.1\n"));
  EXPECT_THAT(constant_kernel(kF32, 0x80000000), HasSubstr("constant -0\n"));
  EXPECT_THAT(constant_kernel(kF32, 0xFF800000), HasSubstr("constant -inf\n"));
  EXPECT_THAT(constant_kernel(kF32, 0x7FC00000), HasSubstr("constant nan\n"));
  EXPECT_THAT(constant_kernel(kF32, 0x7F800001), HasSubstr("constant 0x7f800001\n"));
  EXPECT_THAT(constant_kernel(kI32, 0x80000000), HasSubstr("constant -2147483648\n"));
  EXPECT_THAT(constant_kernel({Scalar::i8, 3}, 65), HasSubstr("i8x3 = constant 65\n"));
  EXPECT_THAT(constant_kernel(kBool, 1), HasSubstr("constant true\n"));
}

TEST(Text, ConstantsAreExactToTheBitInAnyLocale) {
  struct Commas : std::numpunct<char> {
   protected:
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));

  std::mt19937_64 random(1);
  std::vector<Bits> patterns{0x7FC00000, 0xFFC00000, 0x7F800000, 0x7F7FFFFF, 0x7FF8ULL << 48, 0x7FF0ULL << 48};
  for (int shift = 0; shift < 64; ++shift) {
    for (const Bits bits : {Bits{1}, ~Bits{0}, Bits{random()}, Bits{random()}}) {
      patterns.insert(patterns.end(), {bits << shift, bits >> shift});
    }
  }
  for (auto scalar = static_cast<int>(Scalar::boolean); scalar <= static_cast<int>(Scalar::e5m2); ++scalar) {
    const Type type{static_cast<Scalar>(scalar)};
    for (const Bits bits : patterns) {
      const std::string text = constant_kernel(type, bits);
      EXPECT_EQ(parse(text, "k.kir").constant(Id{0}), bits & type.all_ones()) << text;
    }
  }
  std::locale::global(before);
}

TEST(Text, AnyBytesCanNameAKernelOrAFile) {
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  for (const std::string& name : std::initializer_list<std::string>{"", every_byte, "a\" // b\\", "\xC2\x80\x80",
                                                                    "\xED\xA0\x80\xC0\x80", "核 🔥\xF0\x9F"}) {
    Function function({.name = name, .files = {name}});
    Builder out(function);
    out.set_location({.line = 1});
    out.emit(Op::return_);
    const Function parsed = parse(print(function), "k.kir");
    EXPECT_EQ(parsed.name, name);
    EXPECT_THAT(parsed.files, ElementsAre(name));
  }
}

TEST(Text, ReadsWhatEditorsSave) {
  const std::string text = fixture("version1.kir");
  for (const std::string& variant :
       {"\xEF\xBB\xBF" + text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), replaced(text, "  ", "\t"),
        replaced(text, "\n", " \t\n"), replaced(text, "\n", "\n\n"), replaced(text, "\n", "// \xE9 \"\n"),
        replaced(text, ", ", ","), text.substr(0, text.size() - 1)}) {
    EXPECT_EQ(reprint(variant), reprint(text));
  }
}

}  // namespace
}  // namespace kiln::ir
