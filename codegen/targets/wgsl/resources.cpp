#include "codegen/targets/wgsl/resources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/emit/resource_facts.hpp"

namespace kiln::codegen::wgsl {

using ir::ResourceId;
using ir::Space;

std::string type_name(ir::Type type) {
  return type.is_line() ? fmt::format("vec{}<{}>", type.lanes, to_string(type.element())) : to_string(type);
}

Resources::Resources(const ir::Function& function, const WgslInterface& interface, Arithmetic& arithmetic,
                     c_family::Names& names)
    : function_(&function),
      interface_(&interface),
      arithmetic_(&arithmetic),
      uses_(find_array_uses(function)),
      names_(function.resources.size()),
      fields_(function.resources.size()),
      lists_bits_(function.resources.size()) {
  std::vector<ResourceId> parameters;
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ResourceId id{index};
    const ir::Resource& resource = function[id];
    if (resource.is_parameter()) parameters.push_back(id);
    if (uses_[id].accesses > 0) names_[id] = names.like(resource_name(function, id));
    lists_bits_[id] = !std::ranges::all_of(
        resource.contents, [&](ir::Bits bits) { return Arithmetic::has_plain_literal(resource.type, bits); });
  }
  for (const ArgumentLayout::Field& field : interface.arguments.fields) {
    constexpr std::array kSuffixes{"_start", "_len", ""};
    const ResourceId id{field.resource};
    const ir::Type given = function[id].type;
    const bool keeps_type = function[id].space == Space::scalar && !given.is_bool();
    fields_[id] = {names.like(resource_name(function, parameters[field.parameter]) +
                              kSuffixes[static_cast<std::size_t>(field.kind)]),
                   keeps_type         ? given
                   : field.bytes == 8 ? ir::kU64
                                      : ir::kU32};
  }
}

ir::Type Resources::stored_type(ResourceId id) const {
  return lists_bits_[id] ? (*function_)[id].type.as_unsigned() : (*function_)[id].type;
}

std::string Resources::array_type(ResourceId id) const {
  const std::string plain = type_name(stored_type(id));
  const std::string element = uses_[id].has_atomics ? fmt::format("atomic<{}>", plain) : plain;
  const ir::Resource& array = (*function_)[id];
  return array.is_parameter() ? fmt::format("array<{}>", element)
                              : fmt::format("array<{}, {}>", element, std::max(array.length, 1U));
}

std::string Resources::table_contents(ResourceId id) const {
  constexpr std::size_t kWidth = 100;
  std::string text;
  std::size_t line_end = 0;
  for (const ir::Bits bits : (*function_)[id].contents) {
    if (text.size() >= line_end) {
      text += "\n ";
      line_end = text.size() + kWidth;
    }
    text += fmt::format(" {},", arithmetic_->literal(stored_type(id), bits).text);
  }
  return text;
}

std::string Resources::module_declarations() const {
  std::string text;
  std::string variables;
  std::size_t binding = 0;
  for (std::uint32_t index = 0; index < function_->resources.size(); ++index) {
    const ResourceId id{index};
    const Space space = (*function_)[id].space;
    if (uses_[id].accesses == 0) continue;
    if (space == Space::buffer) {
      text += fmt::format("@group(0) @binding({}) var<storage, {}> {}: {};\n", binding++,
                          uses_[id].is_written ? "read_write" : "read", names_[id], array_type(id));
    } else if (space == Space::shared) {
      variables += fmt::format("var<workgroup> {}: {};\n", names_[id], array_type(id));
    } else if (space == Space::table) {
      variables += fmt::format("var<private> {0}: {1} = {1}({2}\n);\n", names_[id], array_type(id), table_contents(id));
    }
  }
  if (interface_->arguments.fields.empty()) return text + variables;
  std::string members;
  for (const ArgumentLayout::Field& each : interface_->arguments.fields) {
    const Field& field = fields_[ResourceId{each.resource}];
    members += fmt::format("  {}: {},\n", field.name, to_string(field.type));
  }
  return fmt::format("struct Arguments {{\n{}}}\n\n{}@group(0) @binding({}) var<uniform> args: Arguments;\n{}", members,
                     text, binding, variables);
}

std::vector<std::string> Resources::local_declarations() const {
  std::vector<std::string> lines;
  for (std::uint32_t index = 0; index < function_->resources.size(); ++index) {
    const ResourceId id{index};
    if (uses_[id].accesses > 0 && (*function_)[id].space == Space::local)
      lines.push_back(fmt::format("var {}: {};", names_[id], array_type(id)));
  }
  return lines;
}

Term Resources::query(const ir::Node& node) const {
  const Field& field = fields_[node.resource()];
  return arithmetic_->convert(field.type, node.type, {{"args." + field.name}});
}

// WGSL refuses a constant index out of bounds, even where no unit comes.
std::string Resources::element(const ir::Node& access, const Term& index) const {
  const ir::Resource& array = (*function_)[access.resource()];
  const bool is_outside = !array.is_parameter() && function_->constant(access.operands[0]) >= ir::Bits{array.length};
  return fmt::format("{}[{}]", names_[access.resource()], is_outside ? "0u" : index.text);
}

Term Resources::load(const ir::Node& access, const Term& index) const {
  const ResourceId id = access.resource();
  if (access.op == ir::Op::uniform_load) return {{fmt::format("workgroupUniformLoad(&{})", element(access, index))}};
  if (uses_[id].has_atomics) return {{fmt::format("atomicLoad(&{})", element(access, index))}};
  return arithmetic_->reinterpret(stored_type(id), access.type, {{element(access, index)}});
}

std::string Resources::store(const ir::Node& access, const Term& index, std::string_view value) const {
  return uses_[access.resource()].has_atomics ? fmt::format("atomicStore(&{}, {})", element(access, index), value)
                                              : fmt::format("{} = {}", element(access, index), value);
}

std::string Resources::clear(ResourceId id) const { return fmt::format("{} = {}()", names_[id], array_type(id)); }

bool Resources::exchanges_through_buffers() const {
  for (std::uint32_t index = 0; index < function_->resources.size(); ++index) {
    if (function_->resources[index].space == Space::buffer && uses_[ResourceId{index}].may_conflict()) return true;
  }
  return false;
}

}  // namespace kiln::codegen::wgsl
