#include "tools/measure/limits.hpp"

#include <kiln/runtime/measure.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace kiln::tools {
namespace {

constexpr u32 kUnits = 256;

// Enough to hide the latency of a multiplication, and few enough for the registers.
constexpr u32 kChains = 12;
constexpr u32 kStepsInRound = 4;
constexpr u32 kRounds = 64;

constexpr u64 kLeastPass = u64{256} << 10;  // A shorter one would measure the cost of a launch.
constexpr u64 kPastTheCaches = u64{512} << 20;

// A device that takes this long over so little, as an interpreter does, is not held up by its memory.
constexpr std::array kProbeBytes{u64{32} << 10, u64{2} << 20};
constexpr Seconds kSlowProbe{1e-3};

// `mul` and `add` may be fused, and unlike an `fma` they are never emulated.
DynamicKernel arithmetic_kernel(ir::Scalar scalar) {
  const std::string type = to_string(ir::Type{scalar});
  std::string starts;
  std::string arguments;
  std::string steps;
  std::string ends;
  std::string results;
  std::string current;
  std::string sums;
  for (u32 chain = 0; chain < kChains; ++chain) {
    starts += fmt::format("%c{0}: {1} = constant {0}\n%start{0}: {1} = add %factor, %c{0}\n", chain, type);
    arguments += fmt::format(", %v{0}_0: {1} = %start{0}", chain, type);
    ends += fmt::format(", %v{}_{}", chain, kStepsInRound);
    results += fmt::format("{}%end{}: {}", chain == 0 ? "" : ", ", chain, type);
    current += fmt::format("{}%v{}_0", chain == 0 ? "" : ", ", chain);
    sums += fmt::format("%sum{0}: {1} = add %sum{2}, %end{2}\n", chain + 1, type, chain);
  }
  for (u32 index = 0; index < kStepsInRound * kChains; ++index) {
    steps += fmt::format("%p{0}_{1}: {3} = mul %v{0}_{1}, %factor\n%v{0}_{2}: {3} = add %p{0}_{1}, %factor\n",
                         index % kChains, index / kChains, (index / kChains) + 1, type);
  }
  return DynamicKernel::parse(fmt::format(R"(kir 1
kernel "limit of arithmetic"
cube_dim {units} 1 1
@data = buffer {type}
@rounds = scalar u32
body {{
  %unit: u32 = unit_pos
  %factor: {type} = load @data[%unit]
  %rounds: u32 = read @rounds
  %zero: u32 = constant 0
  %one: u32 = constant 1
  {starts}
  {results} = loop (%round: u32 = %zero{arguments}) {{
    %done: bool = le %rounds, %round
    if %done {{
      break {current}
    }}
    {steps}
    %next: u32 = add %round, %one
    continue %next{ends}
  }}
  %sum0: {type} = constant 0
  {sums}
  %never: bool = lt %sum{chains}, %sum0
  if %never {{
    store @data[%unit], %sum{chains}
  }}
  return
}})",
                                          fmt::arg("units", kUnits), fmt::arg("type", type), fmt::arg("starts", starts),
                                          fmt::arg("results", results), fmt::arg("arguments", arguments),
                                          fmt::arg("current", current), fmt::arg("steps", steps),
                                          fmt::arg("ends", ends), fmt::arg("sums", sums), fmt::arg("chains", kChains)));
}

// No one way of streaming is the fastest on every device.
struct Pass {
  std::string_view use_of_x;
  u32 lanes;
  u32 buffers;
  u32 transfers;  // Of each unit's element.
};

// The data is zero, so the last one's store only keeps its load. It must follow a write, since pages that nobody has
// written are all one page.
constexpr std::array kPasses{
    Pass{"%y: u32 = add %x, %x\nstore @from[%i], %y", 1, 1, 2},
    Pass{"%y: u32x4 = add %x, %x\nstore @from[%i], %y", 4, 1, 2},
    Pass{"store @to[%i], %x", 1, 2, 2},
    Pass{"store @to[%i], %x", 4, 2, 2},
    Pass{"%c: u32 = constant 1\n%never: bool = eq %x, %c\nif %never {\nstore @to[%i], %x\n}", 1, 1, 1},
};

DynamicKernel streaming_kernel(const Pass& pass) {
  return DynamicKernel::parse(fmt::format(R"(kir 1
kernel "limit of memory"
cube_dim {0} 1 1
@from = buffer {1}
@to = buffer {1}
body {{
  %i: u32 = absolute_pos
  %x: {1} = load @from[%i]
  {2}
  return
}})",
                                          kUnits, to_string(ir::kU32.with_lanes(pass.lanes)), pass.use_of_x));
}

std::function<void()> launch_of(const Client& client, const Pass& pass, const Buffer<u32>& data) {
  const u64 size = data.size() / pass.buffers;
  return [client, kernel = streaming_kernel(pass), cubes = CubeCount::covering(size / pass.lanes, kUnits),
          from = data.slice(0, size), to = data.slice(size, data.size())] { kernel.launch(client, cubes, {from, to}); };
}

}  // namespace

// The least is the least disturbed.
Seconds Limits::least_time(const std::function<void()>& launch, Seconds duration, bool cold) const {
  const MeasureOptions options{.warm_up = duration / 4, .duration = duration, .least_samples = 2, .cold_caches = cold};
  return std::max(measure(client_, launch, options).least, Seconds(1e-9));
}

void Limits::measure_arithmetic(ir::Scalar scalar) {
  const DynamicKernel kernel = arithmetic_kernel(scalar);
  const runtime::AnyBuffer data = runtime::allocate(client_, kUnits, scalar, true);
  u32 cubes = 1;
  const auto launch = [&] { kernel.launch(client_, {cubes}, {data, kRounds}); };
  launch();
  // Until the grid fills the device, and the cost of a launch is lost in it.
  while (cubes < (1U << 20) && std::min(client_.time(launch), client_.time(launch)) < Seconds(2e-3)) cubes *= 2;
  const double flops = 2.0 * kChains * kStepsInRound * kRounds * kUnits * cubes;
  arithmetic_[scalar] = std::max(arithmetic_[scalar], flops / least_time(launch, duration_).count());
}

double Limits::measure_streaming(u64 bytes, bool cold) const {
  constexpr u64 kGrain = 128;  // Each half is then whole lines, and aligned.
  const Buffer<u32> data = client_.zeros<u32>((bytes + kGrain - 1) / kGrain * kGrain / sizeof(u32));
  double best = 0;
  for (const Pass& pass : kPasses) {
    const Seconds time = least_time(launch_of(client_, pass, data), duration_ / kPasses.size(), cold);
    const u64 moved = data.size() / pass.buffers * sizeof(u32) * pass.transfers;
    best = std::max(best, static_cast<double>(moved) / time.count());
  }
  return best;
}

u64 Limits::most_bytes_worth_a_pass() const {
  for (const u64 bytes : kProbeBytes) {
    const Buffer<u32> data = client_.zeros<u32>(bytes / sizeof(u32));
    if (least_time(launch_of(client_, kPasses[0], data), duration_ / 10) > kSlowProbe) return bytes;
  }
  return std::min(kPastTheCaches, client_.properties().max_buffer_bytes / 4);
}

double Limits::streaming(u64 bytes, bool cold) {
  if (most_bytes_ == 0) most_bytes_ = most_bytes_worth_a_pass();
  bytes = std::min(std::max(bytes, kLeastPass), most_bytes_);
  double& limit = streaming_[{bytes, cold}];
  if (limit == 0) limit = measure_streaming(bytes, cold);
  return limit;
}

double Limits::main_memory() { return streaming(kPastTheCaches, false); }

}  // namespace kiln::tools
