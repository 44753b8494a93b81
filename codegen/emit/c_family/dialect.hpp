#pragma once

#include <kiln/codegen/target.hpp>

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "ir/passes/matrices/expand_matrices.hpp"

namespace kiln::codegen::c_family {

// A set of operations, or of scalar types.
template <class Member>
class Set {
 public:
  constexpr Set(std::initializer_list<Member> members) {
    for (const Member member : members) words_[index(member) / 64] |= std::uint64_t{1} << (index(member) % 64);
  }

  [[nodiscard]] constexpr bool contains(Member member) const {
    return (words_[index(member) / 64] >> (index(member) % 64) & 1) != 0;
  }

  friend constexpr Set operator|(Set a, const Set& b) {
    for (std::size_t word = 0; word < a.words_.size(); ++word) a.words_[word] |= b.words_[word];
    return a;
  }

 private:
  static constexpr std::size_t index(Member member) { return static_cast<std::uint8_t>(member); }

  std::array<std::uint64_t, 4> words_{};
};

using Scalars = Set<ir::Scalar>;
inline constexpr Scalars kNoValue{ir::Scalar::none};
inline constexpr Scalars kBools{ir::Scalar::boolean};
inline constexpr Scalars kInts{ir::Scalar::i32, ir::Scalar::u32};
inline constexpr Scalars kLongs{ir::Scalar::i64, ir::Scalar::u64};
inline constexpr Scalars kSigned{ir::Scalar::i32, ir::Scalar::i64};
inline constexpr Scalars kFloat{ir::Scalar::f32};
inline constexpr Scalars kDouble{ir::Scalar::f64};
inline constexpr Scalars kReals = kFloat | kDouble;
inline constexpr Scalars kWords = kInts | kLongs | kReals;

// How a language writes some operations on some types. The type is that of the first operand that is a value, or else
// the result's; for `cast` and `bitcast` it is the result's. What is narrower than 32 bits and has no row takes i32's.
//
// Both texts are patterns for fmt, with these names:
//   {0} {1} {2} {all}  the operands; an atomic's first is the address
//   {name}             the operation's name in C's library, or else in the IR
//   {T} {U}            the type, and the unsigned integer of its width
//   {axis} {index}     a position's axis, as a letter and as a number
//   {space}            the address space of an atomic's array
//   {mask}             the lanes of the unit's plane that exist
//   {pattern}          the target's number for a shuffle by a constant
struct Spelling {
  Set<ir::Op> ops;
  Scalars types;
  std::string_view use;           // A call, a name, or one of those after a cast in parentheses.
  std::string_view definition{};  // Of a function that it calls.
  std::optional<Math> only{};
  bool only_in_buffers = false;
  std::string_view second_definition{};  // It follows the first, and may call that.
};

struct SourceParts;

// How many elements a unit has of each operand of a `plane_mma`. Those of a and b are packed into 32 bits.
struct FragmentSizes {
  std::uint32_t inputs_a;
  std::uint32_t inputs_b;
  std::uint32_t sums;
};

// What sets one language apart from the others that the walker prints.
struct Dialect {
  // The first row that fits is taken. What has none is an operator of C, or must have been expanded.
  std::span<const Spelling> spellings;
  std::span<const Spelling> (*family_spellings)() = [] { return std::span<const Spelling>(); };  // Looked at next.

  bool is_cpp = true;                // Or else C, with its casts, compound literals and `typedef`.
  bool has_short_type_names = true;  // `uchar` to `ulong`. Otherwise the IR's names are defined.

  // Address spaces, each with a blank after it.
  std::string_view buffer_space{};
  std::string_view shared_space{};
  std::string_view shared_storage;  // What declares a shared array.
  std::string_view table_space{};   // Empty if tables are static in the kernel.

  std::string_view reserved{};  // Words between blanks, besides those of C++ and the rows. Digits may follow each.

  // Puts the kernel's signature and the file's head around the parts.
  std::string (*frame)(const SourceParts& parts);

  // Each of these two defines a function called `name` for one of the vendor's instructions. For `cast`, `to` is f32 or
  // the small float. They are null if the rows have the target's small floats, and if it has no matrix instructions.
  std::string (*small_float)(std::string_view name, ir::Op op, ir::Type from, ir::Type to) = nullptr;
  std::string (*matrix_product)(std::string_view name, const ir::MatrixInstruction&, FragmentSizes) = nullptr;
  // `{pattern}`. Null if no row has that.
  std::uint32_t (*shuffle_pattern)(const Target& target, ir::Op op, ir::Bits amount) = nullptr;

  // A back end's `supports`, for a language whose shuffles must be by the same amount in all lanes.
  [[nodiscard]] bool supports(const Target& target, const Operation& operation) const;

  [[nodiscard]] const Spelling* find(ir::Op op, ir::Type type, Math math, bool is_in_buffer = false) const;
  [[nodiscard]] bool reserves(std::string_view name) const;
};

// `{name}`.
std::string_view function_name(ir::Op op);

}  // namespace kiln::codegen::c_family
