#pragma once

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp>

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

namespace kiln::codegen::spirv {

using Word = std::uint32_t;
using Words = std::vector<Word>;

// The binary form of a module with one compute entry point. Its sections may be written in any order.
class Module {
 public:
  Word new_id() { return bound_++; }

  void require(spv::Capability capability) { capabilities_.insert(capability); }
  void require(std::string_view extension) { extensions_.insert(extension); }
  void add_mode(spv::ExecutionMode mode, Words operands = {});

  void name(Word id, std::string_view text);
  void name_member(Word type, Word member, std::string_view text);
  Word string(std::string_view text);
  void decorate(Word id, spv::Decoration decoration, Words operands = {});
  void decorate_member(Word type, Word member, spv::Decoration decoration, Words operands = {});

  // Equal types and constants are made once. A type that gets decorations must be a `new_type`.
  Word type(spv::Op op, const Words& operands = {});
  Word new_type(spv::Op op, Words operands);
  Word constant(spv::Op op, Word type, Words operands = {});
  Word pointer(spv::StorageClass storage, Word type) { return this->type(spv::OpTypePointer, {storage, type}); }
  Word variable(spv::StorageClass storage, Word type, Word initial = 0);

  // These add to the entry point's body. `define` gives its value an id that was handed out earlier.
  Word emit(spv::Op op, Word type, Words operands);
  void define(Word id, spv::Op op, Word type, Words operands);
  void emit_statement(spv::Op op, const Words& operands = {});
  Word call(GLSLstd450 function, Word type, Words operands);
  void start(Word label);
  [[nodiscard]] Word block() const { return block_; }

  Words finish(std::string_view kernel_name);

 private:
  Word bound_ = 1;
  Word entry_ = new_id();
  Word first_block_ = new_id();
  Word block_ = first_block_;
  Word glsl_ = 0;
  std::set<spv::Capability> capabilities_;
  std::set<std::string_view> extensions_;
  std::set<Words> modes_;
  std::map<Words, Word> interned_;
  Words interface_;
  Words strings_;
  Words names_;
  Words decorations_;
  Words globals_;
  Words locals_;
  Words code_;
};

}  // namespace kiln::codegen::spirv
