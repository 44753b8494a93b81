#pragma once

#include <kiln/codegen/compiled_kernel.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

namespace ir {
struct Function;
}

// What a launch tells the compiler about its buffers. The cube dim, which it also tells, is part of the function.
struct Specialisation {
  struct BufferFacts {
    bool exclusive = false;      // Overlaps no other buffer of the launch.
    bool aligned = false;        // Starts at a multiple of its line's size in bytes.
    bool exceeds_cache = false;  // Is better written past the caches. Only a hint: any buffer will do for the code.

    // May be pinned, managed or another GPU's memory, where some of an AMD GPU's atomic instructions have no effect.
    bool fine_grained = false;
  };

  // For the buffer parameters in order. Nothing is assumed of those past the end.
  std::vector<BufferFacts> buffers{};

  // Some buffer holds more than `ir::kMaxNarrowLength` scalars, so indices need 64 bits.
  bool large_buffers = false;
};

// Turns a function from `ir::prepare` into one target's code. `compile` may be called from several threads at once.
template <class C>
concept Compiler = requires(const C& compiler, const ir::Function& function, const Specialisation& specialisation) {
  typename C::Representation;
  { C::kLanguage } -> std::convertible_to<std::string_view>;
  { C::kExtension } -> std::convertible_to<std::string_view>;  // Of a source file, without the dot.
  { compiler.compile(function, specialisation) } -> std::same_as<CompiledKernel<C>>;
};

namespace codegen {

// What some code was compiled from. It says which arguments the code takes, and what it assumes of them.
struct Origin {
  Origin(const ir::Function& prepared, Specialisation assumed);

  std::shared_ptr<const ir::Function> function;
  Specialisation specialisation;
};

// The specialisation with the same facts for all of a function's buffers.
Specialisation assume_of_buffers(const ir::Function& function, Specialisation::BufferFacts facts, bool large_buffers);

// A letter for each fact.
std::string to_string(const Specialisation& specialisation);

// Sixteen hex digits that stand for a function's text and a specialisation.
std::string kernel_id(const ir::Function& function, const Specialisation& specialisation);

// What a `CompiledKernel` says of its function.
struct KernelIdentity {
  KernelIdentity(const ir::Function& function, const Specialisation& specialisation);

  std::string name;
  CubeDim cube_dim;
  std::string id;
};

// Puts a back end's result in the form that the compiler `C` gives to users.
template <class C>
CompiledKernel<C> publish(std::string source, std::optional<typename C::Representation> repr,
                          std::uint64_t shared_bytes, const ir::Function& function,
                          const Specialisation& specialisation) {
  KernelIdentity kernel(function, specialisation);
  return {.name = std::move(kernel.name),
          .source = std::move(source),
          .repr = std::move(repr),
          .cube_dim = kernel.cube_dim,
          .shared_mem_bytes = shared_bytes,
          .debug_info = DebugInfo{std::string(C::kLanguage), std::move(kernel.id)}};
}

// Any kernel name as a short, non-empty run of ASCII letters, digits and underscores that starts with no digit.
std::string safe_name(std::string_view name);

}  // namespace codegen
}  // namespace kiln
