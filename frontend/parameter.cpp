#include <kiln/frontend/tensor.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <array>

#include "frontend/trace/tracer.hpp"

namespace kiln {

using detail::Tracer;
using Kind = runtime::Slot::Kind;

detail::Value Extent::read(ir::Scalar type, detail::SourceLine at) const {
  Tracer& tracer = Tracer::at(at);
  return tracer.publish(tracer.out().query(ir::Op::read, tracer.resource(resource_), {type}));
}

detail::Handle ParameterReader::next(Kind kind, ir::Scalar type, bool may_be_line) {
  const auto describe = [](Kind of_kind, ir::Type of_type) {
    constexpr std::array kNames{"a buffer", "a scalar", "an extent"};
    return fmt::format("{} of {}", kNames[static_cast<std::size_t>(of_kind)], to_string(of_type));
  };
  const auto slots = request_->slots.span();
  if (taken_ == slots.size()) {
    request_->refuse(0, fmt::format("a parameter takes {}, which no argument registered", describe(kind, {type})));
  }
  const runtime::Slot& slot = slots[taken_];
  if (slot.kind != kind || slot.type.scalar != type || (slot.type.is_line() && !may_be_line)) {
    request_->refuse(slot.argument, fmt::format("it registered {}, where the parameter takes {}",
                                                describe(slot.kind, slot.type), describe(kind, {type})));
  }
  Tracer& tracer = Tracer::at(detail::kSameLine);
  const u32 index = taken_++;
  if (index < declared_) return tracer.handle(ir::ResourceId{index});
  return tracer.publish(tracer.out().declare(detail::parameter_for(slot)), {});
}

detail::Span ParameterReader::next_array(ir::Scalar type, bool is_line, bool read_only) {
  const detail::Handle array = next(Kind::buffer, type, is_line);
  Tracer& tracer = Tracer::at(detail::kSameLine);
  tracer.function()[tracer.resource(array)].read_only = read_only;
  return {array};
}

detail::Value ParameterReader::next_scalar(ir::Scalar type) {
  const detail::Handle scalar = next(Kind::scalar, type, false);
  Tracer& tracer = Tracer::at(detail::kSameLine);
  return tracer.publish(tracer.out().query(ir::Op::read, tracer.resource(scalar), {type}));
}

Extent ParameterReader::extent(const std::string& name) {
  const detail::Handle extent = next(Kind::extent, ir::Scalar::u64, false);
  Tracer& tracer = Tracer::at(detail::kSameLine);
  tracer.function()[tracer.resource(extent)].name = name;
  return detail::Access::make<Extent>(extent);
}

detail::Value detail::extent_along(const std::vector<Extent>& extents, Use dim, ir::Scalar type) {
  const auto extent = [&](std::size_t index) {
    return type == ir::Scalar::u32 ? Access::value(extents[index].get<u32>(dim.at), dim.at)
                                   : Access::value(extents[index].get<u64>(dim.at), dim.at);
  };
  Tracer& tracer = Tracer::at(dim.at);
  const ir::Id wanted = tracer.value(dim.value);
  const ir::Type dim_type = tracer.type(wanted);
  if (const std::optional<ir::Bits> known = tracer.function().constant(wanted)) {
    if (*known < extents.size()) return extent(*known);
    tracer.fail(fmt::format("a tensor of rank {} has no dimension {}", extents.size(), dim_type.extend(*known)));
  }
  Value chosen = constant(type, 0, dim.at);
  for (std::size_t index = 0; index < extents.size(); ++index) {
    const Value is_wanted = apply(ir::Op::eq, {dim.value, constant(dim_type.scalar, index, dim.at)}, dim.at);
    chosen = apply(ir::Op::select, {is_wanted, extent(index), chosen}, dim.at);
  }
  return chosen;
}

}  // namespace kiln
