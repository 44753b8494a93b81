#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/targets/spirv.hpp>

#include "codegen/back_end.hpp"
#include "codegen/targets/spirv/module.hpp"

namespace kiln::codegen::spirv {

// A module that is being written for a function. Asking for a type declares the capability that it needs.
class Shader : public Module {
 public:
  Shader(const ir::Function& function, const Target& target, const CompileOptions& options)
      : function_(&function), target_(&target), options_(&options), values_(function.nodes.size()) {}

  [[nodiscard]] const ir::Function& function() const { return *function_; }
  [[nodiscard]] const Target& target() const { return *target_; }
  [[nodiscard]] const Features& features() const { return target_->features; }
  [[nodiscard]] const CompileOptions& options() const { return *options_; }

  // Where an error is reported.
  void set_location(ir::Location location) { location_ = location; }

  // Throws an `Error` that names Vulkan's `feature` unless the device has it.
  void need(bool has, std::string_view feature, spv::Capability capability);

  // Of one lane. All integers are unsigned, since it is the instructions that tell signs apart.
  Word type_of(ir::Type type);
  Word number(ir::Type type, ir::Bits bits);
  Word word(Word value) { return number(ir::kU32, value); }

  // A u32 that is zero, though no optimiser can tell. It is there only if the driver `misfolds_constant_calls`.
  [[nodiscard]] Word hidden_zero() const { return hidden_zero_; }
  void set_hidden_zero(Word value) { hidden_zero_ = value; }

  // A line has an id for each lane.
  Words& lanes(ir::Id value) { return values_[value]; }
  [[nodiscard]] Word operator[](ir::Id value) const { return values_[value].front(); }

 private:
  const ir::Function* function_;
  const Target* target_;
  const CompileOptions* options_;
  ir::Location location_;
  ir::NodeTable<Words> values_;
  Word hidden_zero_ = 0;
};

}  // namespace kiln::codegen::spirv
