#include <kiln/ir/interpreter.hpp>

#include <gmock/gmock.h>

#include <initializer_list>
#include <random>
#include <utility>

#include "ir/limits.hpp"
#include "tests/ir/kir_source.hpp"

namespace kiln::ir {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

void check(std::initializer_list<std::pair<std::string, std::string_view>> rows) {
  for (const auto& [text, message] : rows) {
    EXPECT_THAT(parse_error(text), StartsWith(fmt::format("k.kir:{}", message)));
  }
}

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t turn = 0; turn < count; ++turn) all += text;
  return all;
}

TEST(TextErrors, NameTheVersionAndTheEncoding) {
  check({
      {"", "1:1: expected `kir 2`, which starts a .kir file, found the end of the file"},
      {"\177ELF", "1:1: expected `kir 2`, which starts a .kir file, found `\\x7f`"},
      {"kir 3\n?", "1:5: the file is kir version 3, but this kiln reads only up to version 2"},
      {"kir 0", "1:5: expected a version from 1"},
      {"\xFF\xFEk", "1:1: the file is in UTF-16 or UTF-32: save it as UTF-8"},
      {"\xFE\xFF", "1:1: the file is in UTF-16"},
      {std::string("k\0i\0r\0", 6), "1:1: the file is in UTF-16"},
      {std::string("\0k\0i\0r", 6), "1:1: the file is in UTF-16"},
      {"kir 1\r\n\r\nkernel \"gr\xF6\xDF\"", "3:8: this text is not valid UTF-8"},
  });
}

TEST(TextErrors, PointIntoTheHeader) {
  check({
      {"kir 1\ncube_dim 1 1 1\nbody {", "3:1: expected a `kernel` line, found `body`"},
      {"kir 1\nkernel \"k\"\nbody {", "3:1: expected a `cube_dim` line"},
      {"kir 1\nkernel k", "2:8: expected the kernel's name in double quotes, found `k`"},
      {"kir 1\nkernel \"k\\\"\n\"", "2:8: this string has no closing quote on its line"},
      {kir(R"(file 0 "C:\src")", ""), "4:11: unknown escape"},
      {kir(R"(file 0 "\x4")", ""), "4:9: unknown escape"},
      {kir("", "", "4 0 1"), "3:12: expected the units along y, a number from 1 to 4294967295, found `0`"},
      {kir("", "", "4294967296 1 1"), "3:10: expected the units along x"},
      {kir("", "", "1 1 1 1"), "3:16: expected the end of the line, found `1`"},
      {kir("cube_dim 2 2 2", ""), "4:1: `cube_dim` is already given on line 3"},
      {kir("math quick", ""), "4:6: expected one of `standard`, `strict`, `fast`, found `quick`"},
      {kir("planes 4", ""), "4:1: expected `kernel`, `cube_dim`, `math`, `bounds`, `file`, a resource"},
      {kir(R"(file 0 "a";file 0 "b")", ""), "5:6: file `0` is already declared"},
      {kir("@x = scalar u8;@x = scalar u8", ""), "5:1: `@x` is already declared on line 4"},
      {kir("@x = buffer f32x65", ""), "4:13: expected a type such as `u32`, or `f32x4` with 1 to 64 lanes"},
      {kir("@x = shared f32", ""), "4:16: expected `[`, found the end of the line"},
      {kir("@x = local f32[0]", ""), "4:16: expected a length from 1"},
  });
}

TEST(TextErrors, PointIntoTheBody) {
  check({
      {kir("", ""), "7:1: the kernel's body must end in `return`"},
      {kir("", "  jump"), "6:3: there is no operation `jump`"},
      {kir("", "%a: u32 = argument"), "6:11: there is no operation `argument`"},
      {kir("", repeated("a", 999)), "6:1: there is no operation `aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa...`"},
      {kir("", "%a = unit_pos"), "6:4: expected `:` and the value's type, found `=`"},
      {kir("", "unit_pos"), "6:1: `unit_pos` gives one value, but this line names 0"},
      {kir("", "%a: u32 = sync_cube"), "6:1: `sync_cube` gives no value, but this line names 1"},
      {kir("", "%a: u32 = unit_pos w"), "6:20: expected one of `x`, `y`, `z`, `linear`, found `w`"},
      {kir("", "%a: u32 = unit_pos;%a: u32 = unit_pos"), "7:1: `%a` is already defined on line 6"},
      {kir("", "%a: u32 = neg %b"), "6:15: `%b` is not defined above"},
      {kir("", "%a: u32 = neg 1"), "6:15: expected a value such as `%0`, found `1`"},
      {kir("", "clear @x"), "6:7: `@x` is not declared"},
      {kir("", "return at 0:1"), "6:11: no `file` line above declares `0`"},
      {kir("@x = buffer bool", "%a: bool = plane_elect;store @x[%a], %a, %a"), "7:17: expected the end of the line"},
      {kir("", "%a: bool = plane_elect;%b: bool = if %a {;yield %a;}"), "9:1: the `if` on line 7 has results, so it"},
      {kir("", "loop {;break"), "9:1: expected `}` to close the `{` on line 5, found the end of the file"},
      {kir("", "return") + "kir 1", "8:1: expected the end of the file after the kernel's body, found `kir`"},
  });
}

TEST(TextErrors, AConstantMustFitItsType) {
  for (const std::string_view constant :
       {"u8 = constant 256", "u8 = constant -1", "i8 = constant 128", "i8 = constant 0x100", "u32 = constant 1.5",
        "u64 = constant 18446744073709551616", "f32 = constant 1e39", "f32 = constant 1.5f", "f32 = constant 0x1p3",
        "f32 = constant nan(1)", "f64 = constant 1,5", "bool = constant 1", "u32 = constant"}) {
    EXPECT_THAT(parse_error(kir("", fmt::format("%a: {};return", constant))),
                ContainsRegex("^k.kir:6:[0-9]+: expected"))
        << constant;
  }
}

TEST(TextErrors, EveryCutOffFileIsRefused) {
  const std::string text = fixture("version1.kir");
  ASSERT_TRUE(text.ends_with("}\n"));
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    // A copy, so that a sanitiser sees any read past the end.
    ASSERT_THAT(parse_error(text.substr(0, size)), StartsWith("k.kir:")) << size;
  }
}

TEST(TextErrors, NameTheLimits) {
  const auto nested = [](std::size_t depth) {
    return kir("", repeated("loop {;", depth) + "return" + repeated(";};return", depth));
  };
  EXPECT_EQ(parse_error(nested(kMaxRegionDepth)), "no error");
  EXPECT_EQ(parse_error(nested(100'000)), "k.kir:262:1: regions are nested deeper than the limit of 256");
  EXPECT_EQ(parse_error(kir("", repeated("sync_cube;", kMaxOperations) + "return")),
            "k.kir:1000006:1: there are more operations than the limit of 1000000 in a kernel");
  EXPECT_THAT(parse_error(std::string(kMaxTextBytes + 1, ' ')), HasSubstr("larger than the limit of 256 MiB"));
}

// Copies, drops or overwrites a few bytes, words or lines.
std::string mutated(std::string text, std::mt19937& random) {
  const auto anywhere = [&] { return random() % text.size(); };
  const auto piece = [&](const char* separators) {
    const std::size_t start = text.find_last_of(separators, anywhere()) + 1;
    return std::pair(start, text.find_first_of(separators, start) - start + 1);
  };
  for (auto edits = 1 + (random() % 3); edits > 0; --edits) {
    const char* separators = random() % 2 == 0 ? "\n" : " \n";
    const auto [to, to_size] = piece(separators);
    const auto [from, from_size] = piece(separators);
    switch (random() % 4) {
      case 0: text[anywhere()] = static_cast<char>(random()); break;
      case 1: text.erase(to, to_size); break;
      case 2: text.insert(to, text.substr(from, from_size)); break;
      default: text.replace(to, to_size, text.substr(from, from_size));
    }
  }
  return text;
}

TEST(TextErrors, MutatedTextIsRefusedWithAPlaceOrRoundTrips) {
  const std::string original = fixture("version1.kir");
  std::mt19937 random(2);
  int accepted = 0;
  for (int turn = 0; turn < 5000; ++turn) {
    const std::string text = mutated(original, random);
    if (const std::string error = parse_error(text); error != "no error") {
      ASSERT_THAT(error, ContainsRegex("^k.kir:[0-9]+:[0-9]+: ")) << text;
      continue;
    }
    ++accepted;
    const Function function = parse(text, "k.kir");
    ASSERT_EQ(print(parse(print(function), "k.kir")), print(function)) << text;
    ASSERT_NO_THROW(Interpreter(function, 4)) << text;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace kiln::ir
