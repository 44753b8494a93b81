#include "tests/conformance/support/elementwise.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <span>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

constexpr u32 kMaxRows = 512;
constexpr u32 kCubeUnits = 37;  // Leaves a partial plane at every width.
constexpr u64 kUnwritten = 0xa5a5a5a5a5a5a5a5;

struct Row {
  std::string_view name;
  ElementType type;
  std::optional<u64> a;  // A constant traced in place of the case's operand.
  std::optional<u64> b;
};

bool is_subnormal(ElementType type, u64 bits) {
  const long double smallest = type.width <= 32 ? std::numeric_limits<f32>::min() : std::numeric_limits<f64>::min();
  return type.is_float() && type.real(bits) != 0 && std::abs(type.real(bits)) < smallest;
}

bool matches(const Row& row, u64 expected, u64 actual) {
  if (!row.type.is_float()) return expected == actual;
  const long double wanted = row.type.real(expected);
  const long double got = row.type.real(actual);
  if (std::isnan(wanted)) return std::isnan(got);
  if (!std::isfinite(wanted) || !std::isfinite(got)) return expected == actual;
  // Floats of one sign are ordered as their bits are, and those of different signs are far apart.
  return std::max(expected, actual) - std::min(expected, actual) <=
         std::min<u64>(allowed_ulps(row.name), row.type.width < 32 ? 1 : UINT64_MAX);
}

// One kernel's results: a row for each operation, and a column for each case.
class Sheet {
 public:
  Sheet(const Table& table, std::vector<Case> cases)
      : table_(table),
        cases_(std::move(cases)),
        out_(client().upload(std::vector<u64>(kMaxRows * cases_.size(), kUnwritten))) {}

  [[nodiscard]] u32 columns() const { return static_cast<u32>(cases_.size()); }
  [[nodiscard]] const Buffer<u64>& out() const { return out_; }

  [[nodiscard]] Buffer<u64> upload(u64 Case::* operand) const {
    std::vector<u64> column;
    for (const Case& each : cases_) column.push_back(each.*operand);
    return client().upload(column);
  }

  // Traces the table into new rows. `stride` is the length of a row in elements of `out`.
  template <class Word>
  void trace(const Array<Word>& out, const Val<u32>& column, u32 stride, const Val<Word>& a, const Val<Word>& b,
             const Val<Word>& c, Row constants = {}) {
    const auto record = [&](std::string_view name, ElementType type, const Val<Word>& bits) {
      if (rows_.size() == kMaxRows) throw std::length_error("too many rows for one kernel");
      out[static_cast<u32>(rows_.size()) * stride + column] = bits;
      rows_.push_back({name, type, constants.a, constants.b});
    };
    if constexpr (std::is_same_v<Word, u64>) {
      table_.scalars({a, b, c, record});
    } else {
      table_.lines({a, b, c, record});
    }
  }

  void start_column() { rows_.clear(); }

  // Reports the first wrong case of each operation.
  void check(std::string_view way, bool (*is_written)(u32 column) = [](u32) { return true; }) const {
    ASSERT_FALSE(rows_.empty());
    const std::vector<u64> results = client().download(out_.slice(0, rows_.size() * columns()));
    std::set<std::string> reported;
    for (u32 i = 0; i < results.size(); ++i) {
      const Row& row = rows_[i / columns()];
      const Case& given = cases_[i % columns()];
      const Case operands{row.a.value_or(given.a), row.b.value_or(given.b), given.c};
      const bool written = is_written(i % columns());
      const u64 expected = written ? reference(row, operands) : kUnwritten;
      if (expected == results[i] || (written && matches(row, expected, results[i]))) continue;
      if (written && (may_be_flushed(row, operands, expected) || is_either_zero(row, operands, results[i]))) continue;
      const ElementType type = table_.type;
      const std::string operation = fmt::format("{} from {} to {}", row.name, type.name(), row.type.name());
      if (!reported.insert(operation).second) continue;
      ADD_FAILURE() << fmt::format("{}, {}: a = {}, b = {}, c = {} gave {}, not {}", operation, way,
                                   type.show(operands.a), type.show(operands.b), type.show(operands.c),
                                   row.type.show(results[i]), row.type.show(expected));
    }
  }

 private:
  [[nodiscard]] u64 reference(const Row& row, const Case& operands) const {
    const ElementType from = table_.type;
    if (row.name == "bitcast") return operands.a;
    if (row.name != "cast") return table_.reference(row.name, from, row.type, operands);
    return from.is_float() ? row.type.from_real(from.real(operands.a))
                           : row.type.from_integer(from.integer(operands.a));
  }

  [[nodiscard]] bool may_be_flushed(const Row& row, const Case& operands, u64 expected) const {
    return client().properties().flushes_subnormals &&
           (is_subnormal(row.type, expected) || is_subnormal(table_.type, operands.a) ||
            is_subnormal(table_.type, operands.b) || is_subnormal(table_.type, operands.c));
  }

  // Of 0 and -0, `min` and `max` may give either.
  [[nodiscard]] static bool is_either_zero(const Row& row, const Case& operands, u64 actual) {
    return (row.name == "min" || row.name == "max") && row.type.is_float() && row.type.real(operands.a) == 0 &&
           row.type.real(operands.b) == 0 && (actual == operands.a || actual == operands.b);
  }

  const Table& table_;
  std::vector<Case> cases_;
  Buffer<u64> out_;
  std::vector<Row> rows_;
};

constexpr Grid kOneUnit{CubeCount{1}, CubeDim{1}};

Grid covering(u32 units) { return {CubeCount::covering(units, kCubeUnits), CubeDim{kCubeUnits}}; }

void check_folded(const Table& table, KernelOptions options) {
  Sheet sheet(table, table.folded);
  const auto body = [&](Array<u64> out) {
    for (u32 column = 0; column < sheet.columns(); ++column) {
      const auto [a, b, c] = table.folded[column];
      sheet.start_column();
      sheet.trace<u64>(out, column, sheet.columns(), a, b, c);
    }
  };
  test_kernel(body, options).launch(kOneUnit, sheet.out());
  sheet.check("folded");
}

void check_scalar_arguments(const Table& table, KernelOptions options) {
  Sheet sheet(table, table.cases);
  const auto body = [&](Array<u64> out, Val<u32> column, Val<u64> a, Val<u64> b, Val<u64> c) {
    sheet.trace(out, column, sheet.columns(), a, b, c);
  };
  const auto kernel = test_kernel(body, options);
  for (u32 column = 0; column < sheet.columns(); ++column) {
    const auto [a, b, c] = table.cases[column];
    kernel.launch(kOneUnit, sheet.out(), column, a, b, c);
  }
  sheet.check("as scalar arguments");
}

// Each unit loads a case, and passes it to `body` with `out` and its column.
template <class Body>
void launch_per_unit(const Sheet& sheet, KernelOptions options, const Body& body) {
  const auto load = [&](Array<u64> out, Array<const u64> a, Array<const u64> b, Array<const u64> c) {
    const Val<u32> i = absolute_pos();
    return_if(i >= a.len());
    body(out, i, a[i], b[i], c[i]);
  };
  test_kernel(load, options)
      .launch(covering(sheet.columns()), sheet.out(), sheet.upload(&Case::a), sheet.upload(&Case::b),
              sheet.upload(&Case::c));
}

// The cases come twice. The first time every unit is active; the second time, every third unit skips its case.
void check_per_unit(const Table& table, KernelOptions options) {
  static constexpr u32 kPeriod = 6 * kCubeUnits;
  std::vector<Case> cases;
  for (u32 i = 0; i < table.cases.size(); i += kPeriod / 2) {
    for (u32 j = 0; j < kPeriod; ++j) cases.push_back(table.cases[(i + j % (kPeriod / 2)) % table.cases.size()]);
  }
  Sheet sheet(table, cases);
  launch_per_unit(sheet, options, [&](const Array<u64>& out, Val<u32> i, Val<u64> a, Val<u64> b, Val<u64> c) {
    if_(i % kPeriod < kPeriod / 2 || i % 3 != 0, [&] { sheet.trace(out, i, sheet.columns(), a, b, c); });
  });
  sheet.check("per unit", [](u32 i) { return i % kPeriod < kPeriod / 2 || i % 3 != 0; });
}

void check_beside_constants(const Table& table, KernelOptions options) {
  Sheet sheet(table, table.cases);
  launch_per_unit(sheet, options, [&](const Array<u64>& out, Val<u32> i, Val<u64> a, Val<u64> b, Val<u64> c) {
    for (const u64 constant : table.constants) {
      sheet.trace<u64>(out, i, sheet.columns(), constant, b, c, {.a = constant});
      sheet.trace<u64>(out, i, sheet.columns(), a, constant, c, {.b = constant});
    }
  });
  sheet.check("beside a constant");
}

void check_lines(const Table& table, KernelOptions options) {
  const u32 size = table.type.is_signed() || table.type.width == 64 ? 3 : 4;
  std::vector<Case> cases = table.cases;
  while (cases.size() % size != 0 || cases.size() / size % kCubeUnits == 0) cases.push_back(table.cases.front());
  Sheet sheet(table, cases);
  const u32 count = sheet.columns() / size;
  using In = Array<const Line<u64>>;
  const auto body = [&](Array<Line<u64>> out, In a, In b, In c) {
    const Val<u32> i = absolute_pos();
    if_(i < a.len(), [&] { sheet.trace<Line<u64>>(out, i, count, a[i], b[i], c[i]); });
  };
  test_kernel(body, options)
      .launch(covering(count), lines(sheet.out(), size), lines(sheet.upload(&Case::a), size),
              lines(sheet.upload(&Case::b), size), lines(sheet.upload(&Case::c), size));
  sheet.check(fmt::format("in lines of {}", size));
}

}  // namespace

void check_every_way(const Table& table, KernelOptions options) {
  options.bounds = Bounds::unchecked;  // Checks on hundreds of stores would take most of the time to compile.
  check_folded(table, options);
  check_scalar_arguments(table, options);
  check_per_unit(table, options);
  if (!table.constants.empty()) check_beside_constants(table, options);
  check_lines(table, options);
}

std::vector<Case> each_of(const std::vector<u64>& values) {
  std::vector<Case> cases;
  for (const u64 a : values) cases.push_back({a});
  return cases;
}

std::vector<Case> pairs_of(const std::vector<u64>& values) {
  std::vector<Case> cases;
  for (const u64 a : values) {
    for (const u64 b : values) cases.push_back({a, b, values[scramble(cases.size()) % values.size()]});
  }
  return cases;
}

}  // namespace kiln::conformance
