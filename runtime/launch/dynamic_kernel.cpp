#include <kiln/ir/text.hpp>
#include <kiln/runtime/dynamic_kernel.hpp>
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/limits.hpp"
#include "ir/pipeline.hpp"
#include "ir/verifier/verifier.hpp"
#include "support/files.hpp"

namespace kiln {
namespace {

using runtime::Request;
using runtime::Slot;

std::string describe(const ir::Resource& parameter) {
  if (parameter.space == ir::Space::extent) return "a size or stride";
  return fmt::format("a {} of {}", parameter.space == ir::Space::buffer ? "buffer" : "scalar",
                     to_string(parameter.type));
}

[[noreturn]] void refuse_slot(const Request& request, const Slot& slot, const ir::Resource& parameter) {
  const std::string given = slot.kind == Slot::Kind::buffer ? "a buffer of " + to_string(slot.type)
                            : slot.type.is_float()          ? "a float"
                                                            : "an integer";
  request.refuse(slot.argument, fmt::format("it gives {}, where the kernel takes {}", given, describe(parameter)));
}

void conform_buffer(Request& request, Slot& slot, const ir::Resource& parameter) {
  if (slot.kind != Slot::Kind::buffer || (slot.type != parameter.type && slot.type != parameter.type.element()))
    refuse_slot(request, slot, parameter);
  if (const u64 size = request.buffers.span()[slot.value].size; size % parameter.type.lanes != 0) {
    request.refuse(slot.argument, fmt::format("the buffer's length, {}, is not a multiple of its line size, {}", size,
                                              parameter.type.lanes));
  }
  slot.type = parameter.type;
}

void conform_number(Request& request, Slot& slot, const ir::Resource& parameter) {
  const ir::Type wanted = parameter.type;
  if (slot.kind == Slot::Kind::buffer || (slot.type.is_float() && !wanted.is_float()) ||
      (slot.kind == Slot::Kind::extent && parameter.space != ir::Space::extent)) {
    refuse_slot(request, slot, parameter);
  }
  const detail::HostValue given(slot.type.scalar, slot.value);
  const std::optional<ir::Bits> bits = given.in(wanted.scalar);
  if (!bits) refuse_number(KernelLauncher(request, slot.argument), given, wanted.scalar);
  slot.value = *bits;
  slot.kind = parameter.space == ir::Space::extent ? Slot::Kind::extent : Slot::Kind::scalar;
  slot.type = wanted;
}

}  // namespace

class DynamicKernel::Source final : public runtime::KernelSource {
 public:
  Source(ir::Function traced, ir::Function for_checking)
      : function(std::make_shared<const ir::Function>(ir::prepare(std::move(traced)))),
        for_checking_(std::move(for_checking)) {
    ir::verify(*function);
    text = ir::print(*function);
    digest = runtime::digest_of(text.data(), text.size());
    for (const ir::Resource& resource : function->resources) {
      if (resource.is_parameter()) parameters_.push_back(&resource);
    }
  }

  [[nodiscard]] std::shared_ptr<const ir::Function> build(const Request& /*request*/) const override {
    return function;
  }

  [[nodiscard]] std::shared_ptr<const ir::Function> build_for_checking(const Request& /*request*/) const override {
    return support::isolated(
        0, [&] { return std::make_shared<const ir::Function>(ir::prepare_for_checking(for_checking_)); });
  }

  // Gives each slot its parameter's type, or refuses it.
  void conform(Request& request) const {
    const std::span<Slot> slots = request.slots.span();
    for (std::size_t index = 0; index < std::min(slots.size(), parameters_.size()); ++index) {
      const ir::Resource& parameter = *parameters_[index];
      (parameter.space == ir::Space::buffer ? conform_buffer : conform_number)(request, slots[index], parameter);
    }
    if (slots.size() == parameters_.size()) return;
    std::vector<std::string> all;
    all.reserve(parameters_.size());
    for (const ir::Resource* parameter : parameters_) all.push_back(describe(*parameter));
    request.refuse(0, fmt::format("it has {} parameters ({}), and the arguments give {}", all.size(),
                                  fmt::join(all, ", "), slots.size()));
  }

  std::shared_ptr<const ir::Function> function;
  std::string text;
  runtime::Digest digest{};  // Kernels with the same text are the same kernel, however often it is loaded.

 private:
  ir::Function for_checking_;
  std::vector<const ir::Resource*> parameters_;
};

DynamicKernel::DynamicKernel(ir::Function function, ir::Function for_checking)
    : source_(support::isolated(function.nodes.size(), [&] {
        return std::make_shared<const Source>(std::move(function), std::move(for_checking));
      })) {}

DynamicKernel DynamicKernel::load(const std::string& path) {
  return support::translating_errors([&] { return parse(support::read_file(path, ir::kMaxTextBytes), path); });
}

DynamicKernel DynamicKernel::parse(std::string_view text, std::string_view path) {
  return support::translating_errors([&]() -> DynamicKernel {
    const ir::Function function = ir::parse(text, path);
    return {function, function};
  });
}

const ir::Function& DynamicKernel::function() const { return *source_->function; }
const std::string& DynamicKernel::name() const { return source_->function->name; }
CubeDim DynamicKernel::cube_dim() const { return source_->function->cube_dim; }
const std::string& DynamicKernel::kir() const { return source_->text; }

void DynamicKernel::launch(const Client& client, CubeCount cube_count, std::span<const DynamicArgument> arguments,
                           detail::SourceLine at) const {
  support::translating_errors([&] {
    Request request(name(), {}, cube_dim(), at);
    request.key.push_back(0);  // Where a traced kernel has its function.
    request.add_key(source_->digest, 0);
    u32 number = 0;
    for (const DynamicArgument& argument : arguments) {
      // The code is fixed, so what an argument adds to the key is left out.
      Request own(name(), {}, cube_dim(), at);
      KernelLauncher launcher(own, ++number);
      argument.add_ ? support::calling_user([&] { argument.add_(launcher); })
                    : argument.buffer_.register_with(launcher);
      for (Slot slot : own.slots.span()) {
        if (slot.kind == Slot::Kind::buffer) slot.value += request.buffers.span().size();
        request.slots.push_back(slot);
      }
      for (runtime::Memory& memory : own.buffers.span()) request.buffers.push_back(std::move(memory));
    }
    source_->conform(request);
    runtime::launch(client, cube_count, request, *source_);
  });
}

}  // namespace kiln
