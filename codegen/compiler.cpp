#include <kiln/codegen/compiler.hpp>
#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <kiln/support/isolated.hpp>

#include <xxhash.h>

namespace kiln::codegen {

Origin::Origin(const ir::Function& prepared, Specialisation assumed)
    : function(std::make_shared<const ir::Function>(prepared)), specialisation(std::move(assumed)) {}

Specialisation assume_of_buffers(const ir::Function& function, Specialisation::BufferFacts facts, bool large_buffers) {
  Specialisation specialisation{.large_buffers = large_buffers};
  specialisation.buffers.assign(std::ranges::count(function.resources, ir::Space::buffer, &ir::Resource::space), facts);
  return specialisation;
}

std::string to_string(const Specialisation& specialisation) {
  std::string text = specialisation.large_buffers ? "L" : "l";
  for (const Specialisation::BufferFacts facts : specialisation.buffers) {
    text += facts.exclusive ? 'X' : 'x';
    text += facts.aligned ? 'A' : 'a';
    if (facts.exceeds_cache) text += 'C';
    if (facts.fine_grained) text += 'F';
  }
  return text;
}

std::string kernel_id(const ir::Function& function, const Specialisation& specialisation) {
  const std::string text = ir::print(function) + to_string(specialisation);
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

KernelIdentity::KernelIdentity(const ir::Function& function, const Specialisation& specialisation)
    : name(function.name),
      cube_dim(function.cube_dim),
      id(support::isolated(function.nodes.size(), [&] { return kernel_id(function, specialisation); })) {}

std::string safe_name(std::string_view name) {
  constexpr std::size_t kMaxLength = 64;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string safe;
  for (const char c : name.substr(0, kMaxLength)) {
    if (is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
      safe += c;
    } else if (!safe.ends_with('_')) {  // C++ and WGSL reserve names with two in a row.
      safe += '_';
    }
  }
  if (safe.empty() || safe == "_") return "kernel";
  return is_digit(safe[0]) ? "kernel_" + safe : safe;
}

}  // namespace kiln::codegen
