#include "codegen/targets/spirv/resources.hpp"

#include <algorithm>

#include "codegen/emit/resource_facts.hpp"
#include "codegen/targets/spirv/arithmetic.hpp"
#include "ir/analysis/array_uses.hpp"

namespace kiln::codegen::spirv {
namespace {

using ir::Op;

constexpr ir::Type kU8{ir::Scalar::u8};
constexpr spv::StorageClass kByAddress = spv::StorageClassPhysicalStorageBuffer;

spv::Op atomic_instruction(Op op, ir::Type type) {
  switch (op) {
    case Op::atomic_add: return type.is_float() ? spv::OpAtomicFAddEXT : spv::OpAtomicIAdd;
    case Op::atomic_sub: return spv::OpAtomicISub;
    case Op::atomic_min: return type.is_signed() ? spv::OpAtomicSMin : spv::OpAtomicUMin;
    case Op::atomic_max: return type.is_signed() ? spv::OpAtomicSMax : spv::OpAtomicUMax;
    case Op::atomic_and: return spv::OpAtomicAnd;
    case Op::atomic_or: return spv::OpAtomicOr;
    case Op::atomic_xor: return spv::OpAtomicXor;
    case Op::atomic_swap: return spv::OpAtomicExchange;
    default: support::internal_error("SPIR-V has no instruction for this atomic");
  }
}

}  // namespace

Resources::Resources(Shader& shader, const Specialisation& specialisation, const SpirvModule& interface)
    : shader_(&shader), arrays_(shader.function().resources.size()), queries_(shader.function().resources.size()) {
  declare_arrays(specialisation);
  load_arguments(interface);
}

void Resources::declare_arrays(const Specialisation& specialisation) {
  const ir::Function& function = shader_->function();
  const auto facts = facts_by_resource(function, specialisation);
  const bool has_barrier = std::ranges::any_of(
      function.nodes, [](const ir::Node& node) { return info(node.op).effect == ir::Effect::barrier; });
  const ir::ResourceTable<ir::ArrayUse> uses = find_array_uses(function);
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    if (uses[id].accesses == 0) continue;
    shader_->set_location(uses[id].location);
    declare(id, facts[id], uses[id].is_written);
    const bool may_conflict = !facts[id].exclusive || uses[id].may_conflict();
    if (!has_barrier || !may_conflict || function[id].space == ir::Space::local) continue;
    arrays_[id].is_exchanged = true;
    exchanged_memory_ |= arrays_[id].storage == kByAddress ? spv::MemorySemanticsUniformMemoryMask
                                                           : spv::MemorySemanticsWorkgroupMemoryMask;
  }
}

void Resources::declare(ir::ResourceId id, Specialisation::BufferFacts facts, bool is_written) {
  Shader& shader = *shader_;
  const ir::Resource& resource = shader.function()[id];
  const bool is_buffer = resource.space == ir::Space::buffer;
  Array& array = arrays_[id];
  array.lane =
      resource.type.is_bool() && (is_buffer || resource.space == ir::Space::shared) ? kU8 : resource.type.element();
  array.piece_lanes = lanes_per_move(resource.type, facts.aligned);
  array.piece = shader.type_of(array.lane);
  if (array.piece_lanes > 1) array.piece = shader.type(spv::OpTypeVector, {array.piece, array.piece_lanes});
  if (!is_buffer) {
    const Word pieces = shader.word(resource.length * (resource.type.lanes / array.piece_lanes));
    array.storage = resource.space == ir::Space::shared ? spv::StorageClassWorkgroup : spv::StorageClassFunction;
    array.type = shader.type(spv::OpTypeArray, {array.piece, pieces});
    Words contents;
    for (const ir::Bits bits : resource.contents) contents.push_back(shader.number(array.lane, bits));
    if (!contents.empty()) array.storage = spv::StorageClassPrivate;
    const Word initial =
        contents.empty() ? 0 : shader.constant(spv::OpConstantComposite, array.type, std::move(contents));
    array.base = shader.variable(array.storage, array.type, initial);
    shader.name(array.base, resource_name(shader.function(), id));
    return;
  }
  const Features& has = shader.features();
  const std::uint32_t bytes = array.lane.bytes();
  if (bytes == 1)
    shader.need(has.storage8, "8-bit storage (storageBuffer8BitAccess)", spv::CapabilityStorageBuffer8BitAccess);
  if (bytes == 2)
    shader.need(has.storage16, "16-bit storage (storageBuffer16BitAccess)", spv::CapabilityStorageBuffer16BitAccess);
  shader.require(spv::CapabilityPhysicalStorageBufferAddresses);
  const Word elements = shader.new_type(spv::OpTypeRuntimeArray, {array.piece});
  shader.decorate(elements, spv::DecorationArrayStride, {bytes * array.piece_lanes});
  array.storage = kByAddress;
  array.type = shader.new_type(spv::OpTypeStruct, {elements});
  shader.name(array.type, resource_name(shader.function(), id) + "_type");
  shader.decorate(array.type, spv::DecorationBlock);
  shader.decorate_member(array.type, 0, spv::DecorationOffset, {0});
  if (facts.exclusive) shader.decorate_member(array.type, 0, spv::DecorationRestrict);
  if (facts.exclusive && !is_written) shader.decorate_member(array.type, 0, spv::DecorationNonWritable);
}

void Resources::load_arguments(const SpirvModule& interface) {
  Shader& shader = *shader_;
  const std::vector<ArgumentLayout::Field>& fields = interface.arguments.fields;
  if (fields.empty()) return;
  const auto block_of = [&](const Words& members, const char* name) {
    const Word block = shader.new_type(spv::OpTypeStruct, members);
    shader.decorate(block, spv::DecorationBlock);
    shader.name(block, name);
    return block;
  };
  Words types;
  for (const ArgumentLayout::Field& field : fields) {
    const ir::ResourceId id{field.resource};
    const ir::Resource& resource = shader.function()[id];
    shader.set_location(resource.location);
    if (field.kind == ArgumentLayout::Kind::address) {
      types.push_back(shader.pointer(kByAddress, arrays_[id].type));
      continue;
    }
    const bool is_float = field.kind == ArgumentLayout::Kind::value && resource.type.is_float();
    queries_[id].type = is_float ? resource.type : field.bytes == 8 ? ir::kU64 : ir::kU32;
    types.push_back(shader.type_of(queries_[id].type));
  }
  const Word block = block_of(types, "Arguments");
  spv::StorageClass storage = spv::StorageClassPushConstant;
  const auto load_member = [&](Word from, Word member, Word type, Word bytes) {
    Words operands{shader.emit(spv::OpAccessChain, shader.pointer(storage, type), {from, shader.word(member)})};
    if (storage == kByAddress) operands.insert(operands.end(), {spv::MemoryAccessAlignedMask, bytes});
    return shader.emit(spv::OpLoad, type, operands);
  };
  Word arguments = 0;
  if (interface.spills_arguments) {
    shader.require(spv::CapabilityPhysicalStorageBufferAddresses);
    const Word address = shader.pointer(kByAddress, block);
    const Word holder = block_of({address}, "Spill");
    shader.decorate_member(holder, 0, spv::DecorationOffset, {0});
    arguments = load_member(shader.variable(storage, holder), 0, address, 8);
    storage = kByAddress;
  } else {
    arguments = shader.variable(storage, block);
  }
  shader.name(arguments, "arguments");
  for (Word member = 0; member < fields.size(); ++member) {
    const ArgumentLayout::Field& field = fields[member];
    const ir::ResourceId id{field.resource};
    const std::string name =
        resource_name(shader.function(), id) + (field.kind == ArgumentLayout::Kind::length ? "_len" : "");
    const Word value = load_member(arguments, member, types[member], field.bytes);
    (field.kind == ArgumentLayout::Kind::address ? arrays_[id].base : queries_[id].value) = value;
    shader.decorate_member(block, member, spv::DecorationOffset, {field.offset});
    shader.name_member(block, member, name);
    shader.name(value, name);
  }
}

Word Resources::query(const ir::Node& node) {
  const ir::Resource& resource = shader_->function()[node.resource()];
  if (!resource.is_parameter()) return shader_->number(node.type, resource.length);
  const Query& given = queries_[node.resource()];
  return emit_elementwise(*shader_, Op::cast, given.type, node.type, {given.value});
}

Word Resources::pointer(ir::ResourceId id, ir::Id element, std::uint32_t piece) {
  Shader& shader = *shader_;
  const Array& array = arrays_[id];
  const ir::Type index_type = shader.function()[element].type;
  const auto compute = [&](spv::Op op, ir::Type type, Word value, ir::Bits amount) {
    return shader.emit(op, shader.type_of(type), {value, shader.number(type, amount)});
  };
  Word index = shader[element];
  const std::uint32_t pieces = shader.function()[id].type.lanes / array.piece_lanes;
  if (pieces > 1) index = compute(spv::OpIAdd, index_type, compute(spv::OpIMul, index_type, index, pieces), piece);
  const Word type = shader.pointer(array.storage, array.piece);
  if (array.storage != kByAddress) return shader.emit(spv::OpAccessChain, type, {array.base, index});
  if (index_type == ir::kU32 && array.lane.bytes() <= 4)
    return shader.emit(spv::OpAccessChain, type, {array.base, shader.word(0), index});

  // A driver may compute an access chain's offset in 32 bits.
  const Word address = shader.type_of(ir::kU64);
  const Word wide = emit_elementwise(shader, Op::cast, index_type, ir::kU64, {index});
  const Word offset = compute(spv::OpIMul, ir::kU64, wide, array.lane.bytes() * array.piece_lanes);
  const Word start = shader.emit(spv::OpConvertPtrToU, address, {array.base});
  return shader.emit(spv::OpConvertUToPtr, type, {shader.emit(spv::OpIAdd, address, {start, offset})});
}

Words Resources::memory_operands(ir::ResourceId id, Words before) const {
  const Array& array = arrays_[id];
  const Word privacy = array.is_exchanged ? spv::MemoryAccessNonPrivatePointerMask : spv::MemoryAccessMaskNone;
  if (array.storage == kByAddress) {
    before.insert(before.end(), {privacy | spv::MemoryAccessAlignedMask, array.lane.bytes() * array.piece_lanes});
  } else if (array.is_exchanged) {
    before.push_back(privacy);
  }
  return before;
}

Words Resources::load(const ir::Node& node) {
  Shader& shader = *shader_;
  const Array& array = arrays_[node.resource()];
  Words lanes;
  for (std::uint32_t piece = 0; lanes.size() < node.type.lanes; ++piece) {
    const Word loaded =
        shader.emit(spv::OpLoad, array.piece,
                    memory_operands(node.resource(), {pointer(node.resource(), node.operands[0], piece)}));
    for (Word lane = 0; lane < array.piece_lanes; ++lane) {
      const Word value = array.piece_lanes == 1
                             ? loaded
                             : shader.emit(spv::OpCompositeExtract, shader.type_of(array.lane), {loaded, lane});
      lanes.push_back(emit_elementwise(shader, Op::cast, array.lane, node.type.element(), {value}));
    }
  }
  return lanes;
}

void Resources::store(const ir::Node& node) {
  Shader& shader = *shader_;
  const Array& array = arrays_[node.resource()];
  const ir::Type given = shader.function()[node.resource()].type.element();
  Words lanes;
  std::uint32_t piece = 0;
  for (const Word lane : shader.lanes(node.operands[1])) {
    lanes.push_back(emit_elementwise(shader, Op::cast, given, array.lane, {lane}));
    if (lanes.size() < array.piece_lanes) continue;
    const Word value = lanes.size() == 1 ? lanes[0] : shader.emit(spv::OpCompositeConstruct, array.piece, lanes);
    shader.emit_statement(
        spv::OpStore, memory_operands(node.resource(), {pointer(node.resource(), node.operands[0], piece++), value}));
    lanes.clear();
  }
}

Word Resources::atomic(const ir::Node& node) {
  Shader& shader = *shader_;
  const bool in_buffer = arrays_[node.resource()].storage == kByAddress;
  if (node.type.is_float()) {
    shader.require(node.type.width() == 32 ? spv::CapabilityAtomicFloat32AddEXT : spv::CapabilityAtomicFloat64AddEXT);
    shader.require("SPV_EXT_shader_atomic_float_add");
  } else if (node.type.width() == 64) {
    shader.require(spv::CapabilityInt64Atomics);
  }
  const Word place = pointer(node.resource(), node.operands[0], 0);
  const Word scope = shader.word(in_buffer ? spv::ScopeQueueFamily : spv::ScopeWorkgroup);
  const Word relaxed = shader.word(spv::MemorySemanticsMaskNone);
  const Word type = shader.type_of(node.type);
  if (node.op != Op::atomic_compare_swap) {
    return shader.emit(atomic_instruction(node.op, node.type), type, {place, scope, relaxed, shader[node.operands[1]]});
  }
  return shader.emit(spv::OpAtomicCompareExchange, type,
                     {place, scope, relaxed, relaxed, shader[node.operands[2]], shader[node.operands[1]]});
}

Words Resources::access(const ir::Node& node) {
  if (is_atomic(node.op)) return {atomic(node)};
  if (node.op != Op::store) return load(node);
  store(node);
  return {};
}

void Resources::clear(const ir::Node& node) {
  const Array& array = arrays_[node.resource()];
  shader_->emit_statement(spv::OpStore, {array.base, shader_->constant(spv::OpConstantNull, array.type)});
}

Word Resources::semantics() {
  constexpr Word kOrders = Word{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsMakeAvailableMask |
                           spv::MemorySemanticsMakeVisibleMask;
  return shader_->word(exchanged_memory_ == 0 ? 0 : kOrders | exchanged_memory_);
}

void Resources::barrier(spv::Scope scope) {
  if (scope == spv::ScopeSubgroup && shader_->features().plane_barrier == Features::PlaneBarrier::needless) {
    fence(scope);
    return;
  }
  shader_->emit_statement(spv::OpControlBarrier, {shader_->word(scope), shader_->word(scope), semantics()});
}

void Resources::fence(spv::Scope scope) {
  if (scope == spv::ScopeWorkgroup && shader_->target().workarounds.waits_at_cube_fences) scope = spv::ScopeQueueFamily;
  if (exchanged_memory_ != 0) shader_->emit_statement(spv::OpMemoryBarrier, {shader_->word(scope), semantics()});
}

}  // namespace kiln::codegen::spirv
