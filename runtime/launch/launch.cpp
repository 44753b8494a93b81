#include <kiln/runtime/request.hpp>

#include "runtime/cache/compile.hpp"
#include "runtime/client/destination.hpp"
#include "runtime/launch/buffer_facts.hpp"
#include "runtime/launch/launch_checks.hpp"

namespace kiln::runtime {
namespace {

template <class... Parts>
u64 packed_bytes(Parts... parts) {
  u64 word = 0;
  ((word = (word << 8) | static_cast<u8>(parts)), ...);
  return word;
}

// Adds what the runtime knows of the launch to what the kernel put in the key.
void complete_key(Request& request, bool in_pieces) {
  const BufferFacts all_facts(request);
  for (const Slot& slot : request.slots.span()) {
    const auto facts = slot.kind == Slot::Kind::buffer ? all_facts.of(slot) : Specialisation::BufferFacts{};
    const int bits = (facts.exclusive ? 1 : 0) | (facts.aligned ? 2 : 0) | (facts.exceeds_cache ? 4 : 0) |
                     (facts.fine_grained ? 8 : 0);
    request.key.push_back((u64{slot.argument} << 32) |
                          packed_bytes(slot.kind, slot.type.scalar, slot.type.lanes, bits));
  }
  const CubeDim cube = request.cube_dim;
  request.key.push_back((u64{cube.x} << 32) | cube.y);
  request.key.push_back(cube.z);
  const KernelOptions options = request.options;
  request.key.push_back(
      packed_bytes(options.math, options.bounds, options.assertions, has_large_buffers(request), in_pieces));
}

// Threads that want one kernel compile it once. If that fails, the error names one launch, and the next tries again.
KernelCache::Kernel compile(ClientState& state, const Request& request, const KernelSource& source, bool in_pieces) {
  while (true) {
    if (std::optional<KernelCache::Claim> claim = state.cache.try_to_claim(request)) {
      KernelCache::Kernel kernel = CompileJob(state, request, source, in_pieces).run();
      claim->fulfil(kernel);
      return kernel;
    }
    if (KernelCache::Kernel kernel = state.cache.await(request)) return kernel;
  }
}

// The trace needs the caller's arguments, so it runs here.
void start_compile(CommandList& jobs, ClientState& state, const Request& request, const KernelSource& source,
                   bool in_pieces) {
  std::optional<KernelCache::Claim> claim = state.cache.try_to_claim(request);
  if (!claim) return;
  jobs.compile(std::packaged_task<void()>(
      [held = std::move(*claim), job = CompileJob(state, request, source, in_pieces)]() mutable {
        KernelCache::Claim own = std::move(held);  // A failure gives it up at once.
        own.fulfil(job.run());
      }));
}

void find_and_enqueue(const Client& client, CubeCount cube_count, Request& request, const KernelSource& source) {
  const Destination to(client);
  ClientState& state = to.state();
  const bool has_units = check_launch(state, request, cube_count);
  const bool in_pieces = exceeds(cube_count, to.device().grid_limit());
  request.most_cached_bytes = state.most_cached_bytes;
  complete_key(request, in_pieces);
  state.trace_digests.complete(request, source);
  if (CommandList* recording = to.recording(); recording != nullptr && recording->only_compiles()) {
    to.check_is_given();
    support::isolated(0, [&] { start_compile(*recording, state, request, source, in_pieces); });
    return;
  }
  KernelCache::Kernel kernel = state.cache.find(request);
  if (!kernel) {
    kernel =
        to.blaming([&] { return support::isolated(0, [&] { return compile(state, request, source, in_pieces); }); });
  } else if (state.is_logged) [[unlikely]] {
    log_hit(state, request, *kernel);
  }
  if (kernel->checked) [[unlikely]] {
    support::isolated(0, [&] {
      if (const auto again = source.retrace(request)) check_same_trace(*kernel->checked, *again);
    });
  }
  if (has_units) enqueue(client, *kernel, request, cube_count);
}

}  // namespace

void launch(const Client& client, CubeCount cube_count, Request& request, const KernelSource& source) {
  support::translating_errors([&] { find_and_enqueue(client, cube_count, request, source); });
}

}  // namespace kiln::runtime
