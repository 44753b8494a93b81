#include "runtime/devices/common/fma_probe.hpp"

#include <kiln/support/error.hpp>

#include <array>
#include <limits>

#include "ir/builder.hpp"

namespace kiln::runtime {
namespace {

// Rounding the square of 1 + epsilon loses its last term.
template <class T>
bool fuses(Device& device, const std::function<Compilation(const ir::Function&)>& compile) {
  constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
  constexpr ir::Type kType{detail::kScalarOf<T>};
  ir::Function function({.name = "fma_probe", .bounds = Bounds::unchecked});
  ir::Builder out(function);
  const ir::ResourceId data = out.declare({.type = kType});
  const auto load = [&](u32 index) { return out.access(ir::Op::load, data, {out.constant(ir::kU32, index)}); };
  out.access(ir::Op::store, data, {out.constant(ir::kU32, 0), out.emit(ir::Op::fma, {load(0), load(1), load(2)})});
  out.emit(ir::Op::return_);

  std::array<T, 3> numbers{1 + kEpsilon, 1 + kEpsilon, -1 - (2 * kEpsilon)};
  const std::array buffers{Memory{device.allocate(sizeof numbers, false, nullptr), 0, numbers.size()}};
  if (!buffers[0].allocation) throw OutOfMemory("device \"" + device.properties().name + "\" is out of memory");
  const std::array slots{Slot{Slot::Kind::buffer, kType, 1, 0}};
  device.write(buffers[0], std::as_bytes(std::span(numbers)));
  device.launch(compile(function).kernel, {{1}, slots, buffers});
  device.read(buffers[0], std::as_writable_bytes(std::span(numbers)));
  return numbers[0] == kEpsilon * kEpsilon;
}

}  // namespace

bool fuses_fma(Device& device, bool has_f64, const std::function<Compilation(const ir::Function&)>& compile) {
  return fuses<f32>(device, compile) && (!has_f64 || fuses<f64>(device, compile));
}

}  // namespace kiln::runtime
