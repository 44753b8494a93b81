#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace kiln::ir {

// The buffer in which a kernel leaves its reports. It starts with a count of `print`s and one of `fail`s, and then has
// a section of records for each. A record holds its site's number, the cube's x, y and z, `unit_pos`, and the values.
class ReportLog {
 public:
  static constexpr std::uint32_t kCountWords = 2;  // A launch zeroes these.

  struct Section {
    std::uint32_t count_word;
    std::uint32_t first_word = 0;
    std::uint32_t record_words = 0;
    std::uint32_t capacity = 0;  // In records. Later ones are only counted.
  };

  // Sites are numbered in program order.
  explicit ReportLog(const Function& function);

  [[nodiscard]] const Section& section(Op op) const { return sections_[op == Op::fail ? 1 : 0]; }
  [[nodiscard]] std::uint32_t words() const;

  // A line for each of `count` prints, in the order of the cubes and their units. `records` are those that were kept.
  [[nodiscard]] std::string printed(std::uint32_t count, std::span<const std::uint32_t> records) const;

  // Throws an `Error` for the first of the units that failed.
  [[noreturn]] void throw_failure(std::uint32_t count, std::span<const std::uint32_t> records) const;

 private:
  struct Site {
    Location location;
    std::uint64_t message;
    std::vector<Type> types;
  };
  using Record = std::span<const std::uint32_t>;

  [[nodiscard]] std::vector<Record> in_order(Op op, std::span<const std::uint32_t> records) const;
  [[nodiscard]] std::string position(Record record) const;
  [[nodiscard]] std::string message(Record record) const;

  Header header_;
  std::vector<Site> sites_;
  std::array<Section, 2> sections_{{{0}, {1}}};
};

}  // namespace kiln::ir
