#pragma once

#include <kiln/kiln.hpp>

#include <functional>
#include <string_view>
#include <tuple>
#include <vector>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/numbers.hpp"

// Checks a table of elementwise operations with its operands supplied in each way that a compiler treats differently.
namespace kiln::conformance {

// The bits of three operands.
struct Case {
  u64 a = 0;
  u64 b = 0;
  u64 c = 0;
};

// What a table is traced with. `Word` is `u64` or `Line<u64>`.
template <class Word>
struct Rows {
  Val<Word> a;
  Val<Word> b;
  Val<Word> c;
  std::function<void(std::string_view, ElementType, const Val<Word>&)> record;

  template <class T>
  [[nodiscard]] auto operands() const {
    return std::tuple{from_bits<T>(a), from_bits<T>(b), from_bits<T>(c)};
  }

  template <class V>
  void operator()(std::string_view name, const Val<V>& result) const {
    record(name, kTypeOf<V>, to_bits(result));
  }
};

// The bits that the row `name` must give. Rows named "cast" and "bitcast" need no reference.
using Reference = u64 (*)(std::string_view name, ElementType operand, ElementType result, const Case&);

struct Table {
  ElementType type;
  void (*scalars)(const Rows<u64>&);
  void (*lines)(const Rows<Line<u64>>&);
  Reference reference;
  std::vector<Case> cases;
  std::vector<Case> folded;    // The cases to trace as constants. Each makes the kernel longer.
  std::vector<u64> constants;  // Each is traced as `a` and as `b`, beside an operand that is unknown until run time.
};

// As constants, as scalar arguments, loaded by each unit, under a divergent branch, and in lines with a ragged tail.
void check_every_way(const Table& table, KernelOptions options = {});

std::vector<Case> each_of(const std::vector<u64>& values);

// Every pair as `a` and `b`. `c` takes the values in turn.
std::vector<Case> pairs_of(const std::vector<u64>& values);

template <class Word, class V>
void add_casts(const Rows<Word>& row, const Val<V>& a) {
  [&]<class... To>(To...) { (row("cast", cast<To>(a)), ...); }(bool{}, i8{}, i16{}, i32{}, i64{}, u8{}, u16{}, u32{},
                                                               u64{}, f32{});
  if (has_f64()) row("cast", cast<f64>(a));
}

template <class Word, class V>
void add_comparisons(const Rows<Word>& row, const Val<V>& a, const Val<V>& b) {
  row("a == b", a == b);
  row("a != b", a != b);
  row("a < b", a < b);
  row("a <= b", a <= b);
  row("a > b", a > b);
  row("a >= b", a >= b);
}

}  // namespace kiln::conformance
