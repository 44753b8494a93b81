#pragma once

#include "codegen/targets/spirv/shader.hpp"

namespace kiln::codegen::spirv {

// Declares a shader's arguments and arrays, and writes what uses them.
class Resources {
 public:
  Resources(Shader& shader, const Specialisation& specialisation, const SpirvModule& interface);

  Word query(const ir::Node& node);  // A `read` or a `length`.

  // A load, a store or an atomic, with no regard to its guard. Gives the lanes of its value.
  Words access(const ir::Node& node);
  void clear(const ir::Node& node);
  void barrier(spv::Scope scope);
  void fence(spv::Scope scope);

  Word pointer(ir::ResourceId id, ir::Id element, std::uint32_t piece);
  [[nodiscard]] Words memory_operands(ir::ResourceId id, Words before) const;

 private:
  // Its elements are moved in pieces: scalars, or vectors of a line's lanes.
  struct Array {
    spv::StorageClass storage = spv::StorageClassFunction;
    ir::Type lane;  // As stored.
    std::uint32_t piece_lanes = 1;
    Word piece = 0;
    Word type = 0;
    Word base = 0;
    bool is_exchanged = false;  // Between units, across a barrier.
  };

  struct Query {
    Word value = 0;
    ir::Type type;
  };

  void declare_arrays(const Specialisation& specialisation);
  void declare(ir::ResourceId id, Specialisation::BufferFacts facts, bool is_written);
  void load_arguments(const SpirvModule& interface);
  Word semantics();
  Words load(const ir::Node& node);
  void store(const ir::Node& node);
  Word atomic(const ir::Node& node);

  Shader* shader_;
  ir::ResourceTable<Array> arrays_;
  ir::ResourceTable<Query> queries_;
  Word exchanged_memory_ = 0;  // As memory semantics.
};

}  // namespace kiln::codegen::spirv
