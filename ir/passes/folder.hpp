#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/builder.hpp"

namespace kiln::ir {

// Adds values to a function in their simplest form, reusing an equal one wherever that is visible.
class Folder {
 public:
  explicit Folder(Builder& builder) : builder_(&builder) {}

  // For a pure operation.
  Id make(Op op, Type type, Ids operands, std::uint64_t immediate = 0);
  Id constant(Type type, Bits bits) { return intern(Op::constant, type, {}, bits & type.all_ones()); }

  // Adds the node as it is, unless there is one like it with the same `version` of memory.
  Id intern(Op op, Type type, Ids operands, std::uint64_t immediate, std::uint32_t version = 0);

  // Leaving a region forgets what was added since its mark.
  [[nodiscard]] std::size_t mark() const { return visible_.size(); }
  void forget_since(std::size_t mark);

 private:
  // The node itself is the key, so an entry has the same size however many operands that has.
  struct Entry {
    std::uint64_t hash;
    std::uint32_t version;
    Id value;
    std::uint32_t older;  // The next in its bucket.
  };

  static constexpr std::uint32_t kNoEntry = UINT32_MAX;

  std::uint32_t& bucket_of(std::uint64_t hash);
  void add_buckets();

  // Each gives none if no identity applies.
  Id fold_constants(Op op, Type type, const Ids& operands);
  Id fold_identities(Op op, Type type, const Ids& operands);
  Id fold_equal_operands(Op op, Type type, Id value);
  Id fold_integer(Op op, Type type, Id value, Bits bits);
  Id fold_float(Op op, Type type, Id value, Bits bits);
  Id fold_not(Type type, const Node& inner);
  Id fold_select(Type type, Id condition, Id if_true, Id if_false);
  Id fold_cast(Op op, Type type, Id value);
  Id fold_extract(Type type, Id line, Id lane);

  [[nodiscard]] const Node& node(Id id) const { return builder_->function()[id]; }
  [[nodiscard]] std::optional<Bits> known(Id id) const { return builder_->function().constant(id); }

  Builder* builder_;
  // A hash table whose entries are a stack, so that forgetting one is a pop and none is a block of the heap.
  std::vector<Entry> visible_;
  std::vector<std::uint32_t> buckets_ = std::vector<std::uint32_t>(256, kNoEntry);
};

}  // namespace kiln::ir
