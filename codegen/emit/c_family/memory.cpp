#include "codegen/emit/c_family/memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/emit/resource_facts.hpp"

namespace kiln::codegen::c_family {

using ir::Op;

Memory::Memory(const GpuKernel& kernel, Prelude& prelude, Arithmetic& arithmetic, Names& names)
    : kernel_(&kernel),
      prelude_(&prelude),
      arithmetic_(&arithmetic),
      names_(kernel.function.resources.size()),
      lengths_(kernel.function.resources.size()),
      lists_bits_(kernel.function.resources.size()),
      is_queried_(kernel.function.resources.size()) {
  for (std::uint32_t index = 0; index < kernel.function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    const ir::Resource& resource = kernel.function[id];
    // Outside the kernel, a user's name might be one of the language's functions.
    const bool is_outside = resource.space == ir::Space::table && !prelude.dialect().table_space.empty();
    if (resource.is_parameter() || kernel.arrays[id].is_used)
      names_[id] =
          names.like((is_outside && !resource.name.empty() ? "table_" : "") + resource_name(kernel.function, id));
  }
  for (const ArgumentLayout::Field& field : kernel.arguments.fields) {
    if (field.kind != ArgumentLayout::Kind::length) continue;
    lengths_[ir::ResourceId{field.resource}] = names.like(names_[ir::ResourceId{field.resource}] + "_len");
    length_type_ = field.bytes == 8 ? ir::kU64 : ir::kU32;
  }
}

std::vector<Parameter> Memory::parameters() {
  using Kind = ArgumentLayout::Kind;
  std::vector<Parameter> list;
  for (const ArgumentLayout::Field& field : kernel_->arguments.fields) {
    const ir::ResourceId id{field.resource};
    const GpuKernel::Array& array = kernel_->arrays[id];
    if (field.kind == Kind::address) {
      list.push_back(
          {field.kind, id, (array.is_written ? "" : "const ") + prelude_->element(id), names_[id], array.is_used});
    } else if (field.kind == Kind::length) {
      list.push_back({field.kind, id, prelude_->type(length_type_), lengths_[id], is_queried_[id]});
    } else {
      list.push_back({field.kind, id, prelude_->type(kernel_->function[id].type), names_[id], is_queried_[id]});
    }
  }
  return list;
}

std::vector<std::string> Memory::declarations() {
  const Dialect& dialect = prelude_->dialect();
  std::vector<std::string> lines;
  for (std::uint32_t index = 0; index < kernel_->function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    const ir::Resource& array = kernel_->function[id];
    if (array.is_parameter() || !kernel_->arrays[id].is_used) continue;
    const bool is_shared = array.space == ir::Space::shared;
    if (array.space == ir::Space::table) {
      declare_table(id, lines);
    } else if (is_shared && kernel_->shared_block) {
      lines.push_back(fmt::format("{0}{1}* const {2} = ({0}{1}*)(shared_memory + {3});", dialect.shared_space,
                                  prelude_->element(id), names_[id], kernel_->shared_block->offsets[id]));
    } else {
      lines.push_back(fmt::format("{}{} {}[{}];", is_shared ? dialect.shared_storage : "", prelude_->element(id),
                                  names_[id], std::max(array.length, 1U)));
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
  const std::string_view space = prelude_->dialect().table_space;
  std::vector<std::string> own{fmt::format("{}{} {}[{}] = {{", space.empty() ? "static const " : space,
                                           prelude_->type(type), names_[id], table.length),
                               "   "};
  for (const ir::Bits bits : table.contents) {
    if (own.back().size() > kWidth) own.emplace_back("   ");
    own.back() += fmt::format(" {},", arithmetic_->literal(type, bits).text);
  }
  own.emplace_back("};");
  if (space.empty()) {
    lines.insert(lines.end(), own.begin(), own.end());
  } else {
    prelude_->add_table(fmt::format("{}\n\n", fmt::join(own, "\n")));
  }
}

Term Memory::query(const ir::Node& node) {
  const ir::Resource& resource = kernel_->function[node.resource()];
  if (!resource.is_parameter()) return arithmetic_->literal(node.type, resource.length);
  is_queried_[node.resource()] = true;
  if (node.op == Op::length) return arithmetic_->convert(length_type_, node.type, {{lengths_[node.resource()]}});
  return arithmetic_->convert(resource.type, node.type, {{names_[node.resource()]}});
}

Expression Memory::element(const ir::Node& access, const Term& index) const {
  Term element{{fmt::format("{}[{}]", names_[access.resource()], index.text)}};
  if (!lists_bits_[access.resource()]) return element;
  return arithmetic_->apply(Op::bitcast, access.type.as_unsigned(), access.type, std::array{element});
}

Expression Memory::volatile_element(const ir::Node& load, const Term& index) const {
  return {fmt::format("*(const volatile {}{}*)&{}", space_of(load), prelude_->element(load.resource()),
                      element(load, index).text),
          Precedence::prefix};
}

Expression Memory::element_or_zero(const ir::Node& load, const Term& index, const Term& guard) const {
  const std::array<Term, 3> operands{guard, {{names_[load.resource()]}}, index};
  return prelude_->spell(Op::load, {}, operands);
}

std::string_view Memory::space_of(const ir::Node& access) const {
  const ir::Space space = kernel_->function[access.resource()].space;
  if (space == ir::Space::local) return "";
  return space == ir::Space::buffer ? prelude_->dialect().buffer_space : prelude_->dialect().shared_space;
}

// A language may lack subtraction, and the signed forms whose bits are those of the unsigned.
Term Memory::atomic(const ir::Node& node, std::span<const Term> operands) {
  const Op op = node.op == Op::atomic_sub && !prelude_->spells(node.op, node.type) ? Op::atomic_add : node.op;
  const ir::Type type = prelude_->spells(op, node.type) ? node.type : node.type.as_unsigned();
  const std::string_view space = space_of(node);
  std::vector<Term> arguments{{prefix("&", element(node, operands[0]))}};
  if (type != node.type) arguments[0].text = fmt::format("({}{}*){}", space, prelude_->type(type), arguments[0].text);
  for (const Term& value : operands.subspan(1, arity(op) - 1))
    arguments.push_back(arithmetic_->convert(node.type, type, value));
  if (op != node.op) arguments[1] = arithmetic_->apply(Op::neg, type, type, std::array{arguments[1]});
  const bool is_in_buffer = kernel_->function[node.resource()].space == ir::Space::buffer;
  return arithmetic_->convert(type, node.type,
                              {prelude_->spell(op, type, arguments, {.space = space, .is_in_buffer = is_in_buffer})});
}

}  // namespace kiln::codegen::c_family
