#include "codegen/targets/spirv/shader.hpp"

#include "codegen/refusals.hpp"

namespace kiln::codegen::spirv {

void Shader::need(bool has, std::string_view feature, spv::Capability capability) {
  if (!has) refuse_feature(function(), location_, feature, *target_);
  require(capability);
}

Word Shader::type_of(ir::Type type) {
  const Word width = type.width();
  if (type.is_bool()) return this->type(spv::OpTypeBool);
  if (type.is_float()) {
    if (width == 64) need(features().float64, target_->back_end->feature_names.float64, spv::CapabilityFloat64);
    if (width == 16) require(spv::CapabilityFloat16);
    const bool is_exact = function().math != Math::fast;
    const auto keep = [&](spv::Capability capability, spv::ExecutionMode mode) {
      require(capability);
      add_mode(mode, {width});
    };
    const auto has = [&](bool in_wider_floats) { return width == 16 ? features().float16 : in_wider_floats; };
    if (is_exact && has(features().keeps_special_floats)) {
      keep(spv::CapabilitySignedZeroInfNanPreserve, spv::ExecutionModeSignedZeroInfNanPreserve);
    }
    if (is_exact && has(features().keeps_subnormals))
      keep(spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve);
    if (has(features().sets_rounding)) keep(spv::CapabilityRoundingModeRTE, spv::ExecutionModeRoundingModeRTE);
    return this->type(spv::OpTypeFloat, {width});
  }
  if (width == 8) need(features().int8, "8-bit integers (shaderInt8)", spv::CapabilityInt8);
  if (width == 16) need(features().int16, "16-bit integers (shaderInt16)", spv::CapabilityInt16);
  if (width == 64) need(features().int64, target_->back_end->feature_names.int64, spv::CapabilityInt64);
  return this->type(spv::OpTypeInt, {width, 0});
}

Word Shader::number(ir::Type type, ir::Bits bits) {
  if (type.is_bool()) return constant(bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type_of(type));
  Words words{static_cast<Word>(bits)};
  if (type.width() == 64) words.push_back(static_cast<Word>(bits >> 32));
  return constant(spv::OpConstant, type_of(type), std::move(words));
}

}  // namespace kiln::codegen::spirv
