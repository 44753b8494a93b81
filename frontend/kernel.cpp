#include <kiln/frontend/kernel.hpp>
#include <kiln/ir/text.hpp>
#include <kiln/support/isolated.hpp>

#include <array>

#include "frontend/trace/tracer.hpp"
#include "ir/pipeline.hpp"
#include "ir/verifier/verifier.hpp"

namespace kiln::detail {

ir::Resource parameter_for(const runtime::Slot& slot) {
  constexpr std::array kSpaces{ir::Space::buffer, ir::Space::scalar, ir::Space::extent};
  return {.space = kSpaces[static_cast<std::size_t>(slot.kind)], .type = slot.type};
}

namespace {

// The tracer allocates within the user's function, so a lack of memory there is taken to be kiln's own.
void call_kernel(const std::function<void()>& body) {
  support::calling_user([&] {
    try {
      body();
    } catch (const std::bad_alloc&) {
      support::rethrow_as_error();
    }
  });
}

}  // namespace

ir::Function trace(const ir::Header& header, TraceOptions options, const std::function<void()>& body) {
  return support::isolated(0, [&] {
    InferredLineSizes line_sizes;
    while (true) {
      Tracer tracer(header, options, line_sizes);
      call_kernel(body);
      if (!std::exchange(line_sizes.changed, false)) return tracer.finish();
    }
  });
}

ir::Function TracedSource::trace(const runtime::Request& request, Bounds bounds, bool repeats_loops) const {
  ir::Header header{
      .name = std::string(request.name), .cube_dim = request.cube_dim, .math = request.options.math, .bounds = bounds};
  for (const runtime::Slot& slot : request.slots.span()) header.resources.push_back(parameter_for(slot));
  return detail::trace(header, {request.options.assertions, repeats_loops}, [&] {
    ParameterReader reader(request);
    call_(body_, reader);
  });
}

std::shared_ptr<const ir::Function> TracedSource::build(const runtime::Request& request) const {
  return support::isolated(0, [&] {
    auto function = std::make_shared<const ir::Function>(ir::prepare(trace(request, request.options.bounds)));
    ir::verify(*function);
    return function;
  });
}

// Only a checked trace records where its slices and views end.
std::shared_ptr<const ir::Function> TracedSource::for_checking(const runtime::Request& request,
                                                               bool repeats_loops) const {
  ir::Function function = trace(request, Bounds::checked, repeats_loops);
  function.bounds = request.options.bounds;
  return std::make_shared<const ir::Function>(ir::prepare_for_checking(std::move(function)));
}

std::shared_ptr<const ir::Function> TracedSource::build_for_checking(const runtime::Request& request) const {
  return for_checking(request, false);
}

std::shared_ptr<const ir::Function> TracedSource::retrace(const runtime::Request& request) const {
  return for_checking(request, true);
}

std::string TracedSource::kir(const runtime::Request& request) const { return ir::print(*build(request)); }

}  // namespace kiln::detail
