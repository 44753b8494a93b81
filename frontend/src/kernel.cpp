#include <kiln/frontend/kernel.hpp>
#include <kiln/ir/pipeline.hpp>
#include <kiln/ir/text.hpp>
#include <kiln/ir/verifier.hpp>

#include <array>

#include "tracer.hpp"

namespace kiln::detail {
namespace {

ir::Header header_for(const runtime::Request& request) {
  constexpr std::array kSpaces{ir::Space::buffer, ir::Space::scalar, ir::Space::extent};
  ir::Header header{.name = std::string(request.name),
                    .cube_dim = request.cube_dim,
                    .math = request.options.math,
                    .bounds = request.options.bounds};
  for (const runtime::Slot& slot : request.slots.span()) {
    header.resources.push_back({.space = kSpaces[static_cast<std::size_t>(slot.kind)], .type = slot.type});
  }
  return header;
}

}  // namespace

std::shared_ptr<const ir::Function> TracedSource::build(const runtime::Request& request) const {
  InferredLineSizes line_sizes;
  while (true) {
    Tracer tracer(header_for(request), line_sizes);
    ParameterReader reader(request);
    call_(body_, reader);
    if (std::exchange(line_sizes.changed, false)) continue;
    auto function = std::make_shared<const ir::Function>(ir::prepare(tracer.finish()));
    ir::verify(*function);
    return function;
  }
}

std::string TracedSource::kir(const runtime::Request& request) const { return ir::print(*build(request)); }

}  // namespace kiln::detail
