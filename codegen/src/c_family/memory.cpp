#include "c_family/memory.hpp"

#include <fmt/core.h>

#include "resource_facts.hpp"

namespace kiln::codegen::c_family {
namespace {

using ir::Op;

std::string_view atomic_function(Op op) {
  switch (op) {
    case Op::atomic_add:
    case Op::atomic_sub: return "atomicAdd";
    case Op::atomic_min: return "atomicMin";
    case Op::atomic_max: return "atomicMax";
    case Op::atomic_and: return "atomicAnd";
    case Op::atomic_or: return "atomicOr";
    case Op::atomic_xor: return "atomicXor";
    case Op::atomic_swap: return "atomicExch";
    default: return "atomicCAS";
  }
}

}  // namespace

Memory::Memory(const GpuKernel& kernel, Prelude& prelude, Arithmetic& arithmetic, Names& names)
    : kernel_(&kernel),
      prelude_(&prelude),
      arithmetic_(&arithmetic),
      names_(kernel.function.resources.size()),
      lengths_(kernel.function.resources.size()),
      lists_bits_(kernel.function.resources.size()) {
  for (std::uint32_t index = 0; index < kernel.function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    if (kernel.function[id].is_parameter() || kernel.arrays[id].is_used)
      names_[id] = names.like(resource_name(kernel.function, id));
  }
  for (const ArgumentLayout::Field& field : kernel.arguments.fields) {
    if (field.kind != ArgumentLayout::Kind::length) continue;
    lengths_[ir::ResourceId{field.resource}] = names.like(names_[ir::ResourceId{field.resource}] + "_len");
    length_type_ = field.bytes == 8 ? ir::kU64 : ir::kU32;
  }
}

std::vector<std::string> Memory::parameters() {
  std::vector<std::string> list;
  for (const ArgumentLayout::Field& field : kernel_->arguments.fields) {
    const ir::ResourceId id{field.resource};
    const GpuKernel::Array& array = kernel_->arrays[id];
    if (field.kind == ArgumentLayout::Kind::address) {
      list.push_back(fmt::format("{}{}* {}{}", array.is_written ? "" : "const ", prelude_->element(id),
                                 array.is_restricted ? "__restrict__ " : "", names_[id]));
    } else if (field.kind == ArgumentLayout::Kind::length) {
      list.back() += fmt::format(", {} {}", prelude_->type(length_type_), lengths_[id]);
    } else {
      list.push_back(fmt::format("{} {}", prelude_->type(kernel_->function[id].type), names_[id]));
    }
  }
  return list;
}

std::vector<std::string> Memory::declarations() {
  std::vector<std::string> lines;
  if (kernel_->dynamic_shared)
    lines.emplace_back("extern __shared__ __attribute__((aligned(16))) unsigned char shared_memory[];");
  for (std::uint32_t index = 0; index < kernel_->function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    const ir::Resource& array = kernel_->function[id];
    if (array.is_parameter() || !kernel_->arrays[id].is_used) continue;
    const bool is_shared = array.space == ir::Space::shared;
    if (array.space == ir::Space::table) {
      declare_table(id, lines);
    } else if (is_shared && kernel_->dynamic_shared) {
      lines.push_back(fmt::format("{0}* const {1} = reinterpret_cast<{0}*>(shared_memory + {2});",
                                  prelude_->element(id), names_[id], kernel_->dynamic_shared->offsets[id]));
    } else {
      lines.push_back(fmt::format("{}{} {}[{}];", is_shared ? "__shared__ " : "", prelude_->element(id), names_[id],
                                  std::max(array.length, 1U)));
    }
  }
  return lines;
}

// A table with an infinity, a NaN or a subnormal number lists bits.
void Memory::declare_table(ir::ResourceId id, std::vector<std::string>& lines) {
  constexpr std::size_t kWidth = 100;
  const ir::Resource& table = kernel_->function[id];
  const auto is_plain = [&](ir::Bits bits) { return Arithmetic::has_plain_literal(table.type, bits); };
  lists_bits_[id] = !std::ranges::all_of(table.contents, is_plain);
  const ir::Type type = lists_bits_[id] ? table.type.as_unsigned() : table.type;
  lines.push_back(fmt::format("static const {} {}[{}] = {{", prelude_->type(type), names_[id], table.length));
  lines.emplace_back("   ");
  for (const ir::Bits bits : table.contents) {
    if (lines.back().size() > kWidth) lines.emplace_back("   ");
    lines.back() += fmt::format(" {},", Arithmetic::literal(type, bits).text);
  }
  lines.emplace_back("};");
}

Term Memory::query(const ir::Node& node) {
  const ir::Resource& resource = kernel_->function[node.resource()];
  if (!resource.is_parameter()) return Arithmetic::literal(node.type, resource.length);
  if (node.op == Op::length) return arithmetic_->convert(length_type_, node.type, {{lengths_[node.resource()]}});
  return arithmetic_->convert(resource.type, node.type, {{names_[node.resource()]}});
}

Expression Memory::element(const ir::Node& access, const Term& index) const {
  Term element{{fmt::format("{}[{}]", names_[access.resource()], index.text)}};
  if (!lists_bits_[access.resource()]) return element;
  return arithmetic_->apply(Op::bitcast, access.type.as_unsigned(), access.type, std::array{element});
}

// Of 64-bit integers, only minima and maxima come in a signed form, and there is no subtraction.
Term Memory::atomic(const ir::Node& node, std::span<const Term> operands) {
  const bool compares = node.op == Op::atomic_min || node.op == Op::atomic_max;
  const ir::Type type = node.type == ir::kI64 && !compares ? ir::kU64 : node.type;
  Expression address = prefix("&", element(node, operands[0]));
  if (type != node.type) address = call(fmt::format("reinterpret_cast<{}*>", prelude_->type(type)), {address});
  Term value = arithmetic_->convert(node.type, type, operands[1]);
  if (node.op == Op::atomic_sub) value = arithmetic_->apply(Op::neg, type, type, std::array{value});
  const Expression old =
      node.op == Op::atomic_compare_swap
          ? call(atomic_function(node.op), {address, value, arithmetic_->convert(node.type, type, operands[2])})
          : call(atomic_function(node.op), {address, value});
  return arithmetic_->convert(type, node.type, {old});
}

}  // namespace kiln::codegen::c_family
