#include "codegen/targets/spirv/module.hpp"

#include <kiln/support/error.hpp>

#include <cstring>

namespace kiln::codegen::spirv {
namespace {

// 1.6 would let the subgroup size vary from what the device reports.
constexpr Word kVersion = 0x00010500;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words text_words(std::string_view text) {
  constexpr std::size_t kLongest = 4096;
  text = text.substr(0, std::min(text.find('\0'), kLongest));
  Words words((text.size() / sizeof(Word)) + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

void append(Words& section, spv::Op op, const Words& operands) {
  if (operands.size() >= spv::OpCodeMask)
    throw Error("the kernel exceeds SPIR-V's limit of 65535 words in an instruction");
  section.push_back(static_cast<Word>((operands.size() + 1) << spv::WordCountShift) | op);
  section.insert(section.end(), operands.begin(), operands.end());
}

}  // namespace

void Module::add_mode(spv::ExecutionMode mode, Words operands) { modes_.insert(Words{entry_, mode} + operands); }

void Module::name(Word id, std::string_view text) {
  if (!text.empty()) append(names_, spv::OpName, Words{id} + text_words(text));
}

void Module::name_member(Word type, Word member, std::string_view text) {
  append(names_, spv::OpMemberName, Words{type, member} + text_words(text));
}

Word Module::string(std::string_view text) {
  const Word id = new_id();
  append(strings_, spv::OpString, Words{id} + text_words(text));
  return id;
}

void Module::decorate(Word id, spv::Decoration decoration, Words operands) {
  append(decorations_, spv::OpDecorate, Words{id, decoration} + operands);
}

void Module::decorate_member(Word type, Word member, spv::Decoration decoration, Words operands) {
  append(decorations_, spv::OpMemberDecorate, Words{type, member, decoration} + operands);
}

Word Module::type(spv::Op op, const Words& operands) {
  Word& id = interned_[Words{op} + operands];
  if (id == 0) id = new_type(op, operands);
  return id;
}

Word Module::new_type(spv::Op op, Words operands) {
  const Word id = new_id();
  append(globals_, op, Words{id} + operands);
  return id;
}

Word Module::constant(spv::Op op, Word type, Words operands) {
  Word& id = interned_[Words{op, type} + operands];
  if (id == 0) append(globals_, op, Words{type, id = new_id()} + operands);
  return id;
}

Word Module::variable(spv::StorageClass storage, Word type, Word initial) {
  Words operands{pointer(storage, type), new_id(), storage};
  if (initial != 0) operands.push_back(initial);
  const bool is_local = storage == spv::StorageClassFunction;
  append(is_local ? locals_ : globals_, spv::OpVariable, operands);
  if (!is_local) interface_.push_back(operands[1]);
  return operands[1];
}

Word Module::emit(spv::Op op, Word type, Words operands) {
  const Word id = new_id();
  define(id, op, type, std::move(operands));
  return id;
}

void Module::define(Word id, spv::Op op, Word type, Words operands) {
  operands.insert(operands.begin(), {type, id});
  append(code_, op, operands);
}

void Module::emit_statement(spv::Op op, const Words& operands) { append(code_, op, operands); }

Word Module::call(GLSLstd450 function, Word type, Words operands) {
  if (glsl_ == 0) glsl_ = new_id();
  operands.insert(operands.begin(), {glsl_, function});
  return emit(spv::OpExtInst, type, std::move(operands));
}

void Module::start(Word label) {
  block_ = label;
  append(code_, spv::OpLabel, {label});
}

Words Module::finish(std::string_view kernel_name) {
  const Word nothing = type(spv::OpTypeVoid);
  const Word signature = type(spv::OpTypeFunction, {nothing});
  const bool has_addresses = capabilities_.contains(spv::CapabilityPhysicalStorageBufferAddresses);
  name(entry_, kernel_name);
  require(spv::CapabilityShader);
  require(spv::CapabilityVulkanMemoryModel);

  Words words{spv::MagicNumber, kVersion, 0, bound_, 0};
  for (const spv::Capability capability : capabilities_) append(words, spv::OpCapability, {capability});
  for (const std::string_view extension : extensions_) append(words, spv::OpExtension, text_words(extension));
  if (glsl_ != 0) append(words, spv::OpExtInstImport, Words{glsl_} + text_words("GLSL.std.450"));
  append(words, spv::OpMemoryModel,
         {has_addresses ? spv::AddressingModelPhysicalStorageBuffer64 : spv::AddressingModelLogical,
          spv::MemoryModelVulkan});
  append(words, spv::OpEntryPoint, Words{spv::ExecutionModelGLCompute, entry_} + text_words("main") + interface_);
  for (const Words& mode : modes_) append(words, spv::OpExecutionMode, mode);
  words = std::move(words) + strings_ + names_ + decorations_ + globals_;
  append(words, spv::OpFunction, {nothing, entry_, spv::FunctionControlMaskNone, signature});
  append(words, spv::OpLabel, {first_block_});
  words = std::move(words) + locals_ + code_;
  append(words, spv::OpFunctionEnd, {});
  return words;
}

}  // namespace kiln::codegen::spirv
