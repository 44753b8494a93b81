#include "fuzz/trial.hpp"

#include <kiln/ir/evaluate.hpp>
#include <kiln/ir/interpreter.hpp>
#include <kiln/ir/passes/insert_bounds_checks.hpp>
#include <kiln/ir/pipeline.hpp>
#include <kiln/ir/rewriter.hpp>
#include <kiln/ir/verifier.hpp>

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "fuzz/dice.hpp"
#include "fuzz/generate.hpp"

namespace kiln::fuzz {
namespace {

using ir::Bits;

// A parameter's scalars, as they lie in memory.
struct Contents {
  const ir::Resource* resource;
  std::vector<std::byte> bytes;
  u64 skipped;  // Scalars before the device's copy in its allocation, which leave its lines unaligned.

  [[nodiscard]] u32 scalar_bytes() const { return resource->type.scalar_bytes(); }
  [[nodiscard]] std::size_t size() const { return bytes.size() / scalar_bytes(); }

  Bits operator[](std::size_t index) const {
    Bits bits = 0;
    std::memcpy(&bits, &bytes[index * scalar_bytes()], scalar_bytes());
    return bits;
  }
};

// Each depends on its parameter's name and not on its place, so that shrinking can remove the others.
std::vector<Contents> inputs_of(const ir::Function& function) {
  const CubeCount grid = grid_of(seed_of(function));
  std::vector<Contents> inputs;
  for (const ir::Resource& resource : function.resources) {
    if (!resource.is_parameter()) continue;
    u64 seed = seed_of(function);
    for (const char letter : resource.name) seed = (seed * 131) + static_cast<u8>(letter);
    Dice dice(seed);
    const bool is_output = resource.space == ir::Space::buffer && !resource.read_only;
    const u64 length = is_output || resource.name.starts_with(kLong)
                           ? (function.cube_dim.units() * grid.x * grid.y * grid.z * kSlots) - 1
                       : resource.read_only ? kInputLength
                                            : 1;
    Contents& input = inputs.emplace_back(
        Contents{&resource, std::vector<std::byte>(length * resource.type.bytes()), dice.one_in(4) ? 1U : 0U});
    for (std::size_t index = 0; !is_output && index < input.size(); ++index) {
      const Bits bits = dice.number(resource.type);
      std::memcpy(&input.bytes[index * input.scalar_bytes()], &bits, input.scalar_bytes());
    }
  }
  return inputs;
}

std::vector<Contents> interpret(const ir::Function& function, u32 plane_dim, std::optional<ir::Checks> checks = {}) {
  std::vector<Contents> contents = inputs_of(function);
  std::vector<u64> arguments;
  for (Contents& each : contents) {
    const bool is_buffer = each.resource->space == ir::Space::buffer;
    arguments.push_back(is_buffer ? std::bit_cast<std::uintptr_t>(each.bytes.data()) : each[0]);
    if (is_buffer) arguments.push_back(each.size() / each.resource->type.lanes);
  }
  const CubeCount grid = grid_of(seed_of(function));
  ir::Interpreter(function, plane_dim, checks).run(arguments, {grid.x, grid.y, grid.z});
  return contents;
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

// They are not zero, so that a read of them shows.
constexpr std::size_t kBytesPastTheEnd = 1024;

// Gives what downloads it again.
template <class T>
std::function<void()> add_buffer(const Client& client, KernelLauncher& launcher, Contents& contents) {
  std::vector<std::byte> padded(contents.skipped * sizeof(T));
  padded.insert(padded.end(), contents.bytes.begin(), contents.bytes.end());
  padded.resize(padded.size() + kBytesPastTheEnd, std::byte{1});
  const Buffer<T> whole =
      client.upload(std::span(reinterpret_cast<const T*>(padded.data()), padded.size() / sizeof(T)));
  const Buffer<T> buffer = whole.slice(contents.skipped, contents.skipped + contents.size());
  launcher.add_buffer(buffer, contents.resource->type.lanes);
  return
      [&, buffer] { client.download(buffer, std::span(reinterpret_cast<T*>(contents.bytes.data()), contents.size())); };
}

std::vector<Contents> launch(const Client& client, const ir::Function& function, const Tampering& tamper) {
  static u64 launches = 0;
  runtime::Request request(function.name, {.math = function.math}, function.cube_dim, {});
  request.add_key(++launches);
  std::vector<Contents> contents = inputs_of(function);
  std::vector<std::function<void()>> downloads;
  for (Contents& each : contents) {
    KernelLauncher launcher(request, static_cast<u32>(request.slots.span().size() + 1));
    const auto add_if_its_type = [&]<class T>(T) {
      if (detail::kScalarOf<T> != each.resource->type.scalar) return;
      if (each.resource->space == ir::Space::buffer) {
        downloads.push_back(add_buffer<T>(client, launcher, each));
      } else {
        launcher.add_scalar(detail::number_from_bits<T>(each[0]));
      }
    };
    std::apply([&](auto... type) { (add_if_its_type(type), ...); },
               std::tuple<bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f16, bf16, e4m3, e5m2>{});
  }
  const ir::Function prepared = ir::prepare(function);
  runtime::launch(client, grid_of(seed_of(function)), request, Source(tamper ? tamper(prepared) : prepared));
  for (const auto& download : downloads) download();
  return contents;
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
    if (node.op != ir::Op::store) return out.if_else(node.guard(), access, [&] { return out.constant(node.type, 0); });
    out.when(node.guard(), access);
    return node.guard();
  });
}

}  // namespace

std::string difference(const Client& client, const ir::Function& function, const Tampering& tamper) {
  const std::vector<Contents> expected = interpret(function, client.properties().plane_dim);
  std::vector<Contents> actual;
  try {
    actual = launch(client, function, tamper);
  } catch (const Error& error) {
    return error.what();
  }
  for (std::size_t parameter = 0; parameter < expected.size(); ++parameter) {
    const Contents& wanted = expected[parameter];
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      if (agrees(*wanted.resource, wanted[index], actual[parameter][index], client.properties())) continue;
      return fmt::format("scalar {} of @{} has the bits {:#x}, not {:#x}", index, wanted.resource->name,
                         actual[parameter][index], wanted[index]);
    }
  }
  return {};
}

void check_soundness(const ir::Function& function, u32 plane_dim) {
  ir::verify(function);
  ir::prepare(function);
  interpret(with_branches_for_guards(insert_bounds_checks(function, false)), plane_dim, ir::Checks{});
}

}  // namespace kiln::fuzz
