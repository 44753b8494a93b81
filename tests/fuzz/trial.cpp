#include "tests/fuzz/trial.hpp"

#include <kiln/ir/interpreter.hpp>

#include <fmt/format.h>

#include <any>
#include <cmath>
#include <cstring>
#include <map>

#include "ir/evaluate.hpp"
#include "ir/passes/expand_lane_accesses.hpp"
#include "ir/passes/insert_bounds_checks.hpp"
#include "ir/pipeline.hpp"
#include "ir/rewriter.hpp"
#include "ir/verifier/verifier.hpp"
#include "tests/fuzz/dice.hpp"
#include "tests/fuzz/generate.hpp"

namespace kiln::fuzz {
namespace {

using ir::Bits;

// They are not zero, so that a read of them shows. They are compared too, so that a write does.
constexpr std::size_t kBytesPastTheEnd = 1024;

// An allocation, or a scalar parameter's value.
struct Contents {
  const ir::Resource* resource;  // The first parameter that lies in it.
  std::vector<std::byte> bytes;
  u64 skipped;  // Scalars before the first element, which leave the lines unaligned.
  u64 end;      // The scalar past the last element.

  [[nodiscard]] u32 scalar_bytes() const { return resource->type.scalar_bytes(); }
  [[nodiscard]] std::size_t size() const { return bytes.size() / scalar_bytes(); }

  Bits operator[](std::size_t index) const {
    Bits bits = 0;
    std::memcpy(&bits, &bytes[index * scalar_bytes()], scalar_bytes());
    return bits;
  }
};

struct Argument {
  const ir::Resource* resource;
  std::string allocation;
  u64 begin;  // In scalars.
};

struct Inputs {
  std::map<std::string, Contents> allocations;
  std::vector<Argument> arguments;
};

// It depends on the allocation's name and not on its place, so that shrinking can remove the others.
Contents contents_of(const ir::Function& function, const ir::Resource& resource, const std::string& name) {
  const CubeCount grid = grid_of(seed_of(function));
  u64 seed = seed_of(function);
  for (const char letter : name) seed = (seed * 131) + static_cast<u8>(letter);
  Dice dice(seed);

  const bool is_buffer = resource.space == ir::Space::buffer;
  const bool is_output = is_buffer && !resource.read_only && !name.starts_with(kState);
  const u64 length = is_output || name.starts_with(kLong) || name.starts_with(kState)
                         ? (function.cube_dim.units() * grid.x * grid.y * grid.z * kSlots) - 1
                     : is_buffer ? kInputLength
                                 : 1;
  const u64 skipped = dice.one_in(4) && is_buffer ? 1 : 0;
  const u32 scalar_bytes = resource.type.scalar_bytes();
  Contents contents{&resource, {}, skipped, skipped + (length * resource.type.lanes)};
  contents.bytes.resize((contents.end * scalar_bytes) + kBytesPastTheEnd, std::byte{1});
  for (u64 index = skipped; index < contents.end; ++index) {
    const Bits bits = is_output ? 0 : dice.number(resource.type);
    std::memcpy(&contents.bytes[index * scalar_bytes], &bits, scalar_bytes);
  }
  return contents;
}

Inputs inputs_of(const ir::Function& function) {
  Inputs inputs;
  for (const ir::Resource& resource : function.resources) {
    if (!resource.is_parameter()) continue;
    const std::size_t cut = resource.name.starts_with(kState) ? resource.name.find("_at") : std::string::npos;
    const std::string name = resource.name.substr(0, cut);
    if (!inputs.allocations.contains(name)) inputs.allocations.emplace(name, contents_of(function, resource, name));
    const Contents& contents = inputs.allocations.at(name);
    const u64 start = cut == std::string::npos ? 0 : std::stoul(resource.name.substr(cut + 3));
    inputs.arguments.push_back(
        {&resource, name, std::min(contents.skipped + (start * resource.type.lanes), contents.end)});
  }
  return inputs;
}

// The arguments as the interpreter takes them.
std::vector<u64> words_of(Inputs& inputs) {
  std::vector<u64> words;
  for (const auto& [resource, allocation, begin] : inputs.arguments) {
    Contents& contents = inputs.allocations.at(allocation);
    if (resource->space == ir::Space::buffer) {
      words.push_back(std::bit_cast<std::uintptr_t>(&contents.bytes[begin * contents.scalar_bytes()]));
      words.push_back((contents.end - begin) / resource->type.lanes);
    } else {
      words.push_back(contents[0]);
    }
  }
  return words;
}

void run(const ir::Function& function, std::span<const u64> words, u32 plane_dim, std::optional<ir::Checks> checks) {
  const CubeCount grid = grid_of(seed_of(function));
  ir::Interpreter(function, plane_dim, checks).run(words, {grid.x, grid.y, grid.z});
}

Inputs interpret(const ir::Function& function, u32 plane_dim, std::optional<ir::Checks> checks = {}) {
  Inputs inputs = inputs_of(function);
  run(function, words_of(inputs), plane_dim, checks);
  return inputs;
}

class Source final : public runtime::KernelSource {
 public:
  explicit Source(ir::Function prepared) : function_(std::make_shared<const ir::Function>(std::move(prepared))) {}

  [[nodiscard]] std::shared_ptr<const ir::Function> build(const runtime::Request& /*request*/) const override {
    return function_;
  }
  [[nodiscard]] std::shared_ptr<const ir::Function> build_for_checking(
      const runtime::Request& /*request*/) const override {
    return function_;
  }

 private:
  std::shared_ptr<const ir::Function> function_;
};

Inputs launch(const Client& client, const ir::Function& function, const Tampering& tamper) {
  static u64 launches = 0;
  runtime::Request request(function.name, {.math = function.math}, function.cube_dim, {});
  request.key.add(++launches);
  Inputs inputs = inputs_of(function);
  std::map<std::string, std::any> uploaded;
  std::vector<std::function<void()>> downloads;
  for (const Argument& argument : inputs.arguments) {
    KernelLauncher launcher(request, static_cast<u32>(request.slots.span().size() + 1));
    Contents& contents = inputs.allocations.at(argument.allocation);
    const auto add_if_its_type = [&]<class T>(T) {
      if (detail::kScalarOf<T> != argument.resource->type.scalar) return;
      if (argument.resource->space != ir::Space::buffer)
        return launcher.add_scalar(detail::number_from_bits<T>(contents[0]));
      std::any& whole = uploaded[argument.allocation];
      if (!whole.has_value()) {
        const std::span host(reinterpret_cast<T*>(contents.bytes.data()), contents.size());
        const Buffer<T> buffer = client.upload(host);
        downloads.emplace_back([&client, buffer, host] { client.download(buffer, host); });
        whole = buffer;
      }
      launcher.add_buffer(std::any_cast<Buffer<T>>(whole).slice(argument.begin, contents.end),
                          argument.resource->type.lanes);
    };
    std::apply([&](auto... type) { (add_if_its_type(type), ...); },
               std::tuple<bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f16, bf16, e4m3, e5m2>{});
  }
  const ir::Function prepared = ir::prepare(function);
  runtime::launch(client, grid_of(seed_of(function)), request, Source(tamper ? tamper(prepared) : prepared));
  for (const auto& download : downloads) download();
  return inputs;
}

bool agrees(const ir::Resource& output, Bits expected, Bits actual, const DeviceProperties& device) {
  const ir::Type type = output.type;
  if (expected == actual || !type.is_float()) return expected == actual;
  const auto real = [&](Bits bits) {
    return std::bit_cast<f64>(evaluate(ir::Op::cast, ir::Scalar::f64, type.scalar, bits));
  };
  if (std::isnan(real(expected)) || std::isnan(real(actual)))
    return std::isnan(real(expected)) && std::isnan(real(actual));
  const bool is_approximate = output.name.starts_with(kApproximate);
  const f64 smallest = type.width() == 64 ? 0x1p-1022 : 0x1p-126;
  if (is_approximate && device.flushes_subnormals && std::abs(real(expected)) < smallest)
    return std::abs(real(actual)) <= smallest;
  const Bits ulps = is_approximate                     ? (type.is_small_float() ? 1 : 4)
                    : output.name.starts_with(kSummed) ? device.plane_dim
                                                       : 0;
  return std::max(expected, actual) - std::min(expected, actual) <= ulps;
}

// The checker would take each guard for the end of a slice.
ir::Function with_branches_for_guards(const ir::Function& function) {
  return replace_nodes(function, [](ir::Builder& out, const ir::Node& node) {
    if (!is_access(node.op) || node.guard() == ir::Id::none) return ir::Id::none;
    const auto access = [&] {
      return out.access(node.op, node.resource(), {node.operands.begin(), node.operands.end() - 1});
    };
    if (!node.type.is_none()) return out.if_else(node.guard(), access, [&] { return out.constant(node.type, 0); });
    out.when(node.guard(), access);
    return node.guard();
  });
}

}  // namespace

std::string difference(const Client& client, const ir::Function& function, const Tampering& tamper) {
  const Inputs expected = interpret(function, client.properties().plane_dim);
  Inputs actual;
  try {
    actual = launch(client, function, tamper);
  } catch (const Error& error) {
    return error.what();
  }
  for (const auto& [name, wanted] : expected.allocations) {
    const Contents& got = actual.allocations.at(name);
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      if (agrees(*wanted.resource, wanted[index], got[index], client.properties())) continue;
      return fmt::format("scalar {} of @{} has the bits {:#x}, not {:#x}", static_cast<i64>(index - wanted.skipped),
                         name, got[index], wanted[index]);
    }
  }
  return {};
}

// A first run finds the accesses that leave their arrays: before each, the kernel notes in a buffer if its guard fails.
ir::Function without_needless_checks(const ir::Function& function, u32 plane_dim) {
  ir::Function checked = insert_bounds_checks(function, false);
  const ir::ResourceId strays = ir::Builder(checked).declare({.space = ir::Space::buffer, .type = ir::kU32});
  u32 accesses = 0;
  const ir::Function watched = replace_nodes(checked, [&](ir::Builder& out, const ir::Node& node) {
    if (is_access(node.op)) {
      out.access(
          ir::Op::store, strays,
          {out.constant(ir::kU32, accesses++), out.constant(ir::kU32, 1), out.emit(ir::Op::bit_not, {node.guard()})});
    }
    return ir::Id::none;
  });
  std::vector<u32> has_strayed(accesses);
  Inputs inputs = inputs_of(function);
  std::vector<u64> words = words_of(inputs);
  words.insert(words.end(), {std::bit_cast<std::uintptr_t>(has_strayed.data()), has_strayed.size()});
  run(watched, words, plane_dim, {});

  checked.resources.pop_back();
  accesses = 0;
  return replace_nodes(checked, [&](ir::Builder& out, const ir::Node& node) {
    if (!is_access(node.op) || has_strayed[accesses++] != 0) return ir::Id::none;
    return out.access(node.op, node.resource(), {node.operands.begin(), node.operands.end() - 1});
  });
}

void check_soundness(const ir::Function& function, u32 plane_dim) {
  ir::verify(function);
  ir::prepare(function);
  interpret(with_branches_for_guards(insert_bounds_checks(narrow_line_loads(function), false)), plane_dim,
            ir::Checks{});
}

}  // namespace kiln::fuzz
