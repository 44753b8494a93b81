#include "tests/stand_in/grid.hpp"

#include <boost/context/fiber.hpp>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>

namespace stand_in {
namespace {

using Fibre = boost::context::fiber;
using Word = unsigned long long;

constexpr std::size_t kStackBytes = std::size_t{2} << 20;
constexpr unsigned char kJunk = 0xa5;
constexpr unsigned kFenceBytes = 4096;

// Gives a unit the stack that its index had in the cube before, so that starting a fibre needs no system call.
struct StackOfUnit {
  boost::context::stack_context allocate() const {
    static auto* const stacks =
        static_cast<char*>(mmap(nullptr, 1024 * kStackBytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0));
    return {.size = kStackBytes, .sp = stacks + ((index + 1) * kStackBytes)};
  }
  void deallocate(const boost::context::stack_context&) const {}

  unsigned index;
};

struct Unit {
  enum class State : std::uint8_t { ready, in_plane_call, at_barrier, done };

  Fibre fibre;
  Dim3 position;
  State state;
  PlaneCall call;
  Word mask;
  Word value;
  unsigned lane;
  Word result;
};

// A plane runs as far as it can before the next starts, and its last unit goes first, so a missing barrier shows.
class Cube {
 public:
  explicit Cube(const Launch& launch)
      : launch_(&launch),
        runtime_(&launch.program->runtime()),
        units_(std::size_t{launch.block.x} * launch.block.y * launch.block.z) {
    current = this;
    *runtime_ = {.block_dim = launch.block,
                 .grid_dim = launch.grid,
                 .plane_dim = launch.plane_dim,
                 .sync_cube = [] { current->pause(Unit::State::at_barrier); },
                 .exchange = exchange,
                 .trap = trap};
  }

  // A fault leaves units in the middle of the kernel. A fibre's destructor would throw through that code, which is
  // compiled without exceptions, so such fibres are forgotten instead. They own nothing.
  ~Cube() {
    for (Unit& unit : units_) std::construct_at(&unit.fibre);
  }

  std::string run(Dim3 position) {
    runtime_->block = position;
    const Dim3 block = launch_->block;
    for (unsigned index = 0; index < units_.size(); ++index) {
      Unit& unit = units_[index];
      unit.position = {index % block.x, index / block.x % block.y, index / block.x / block.y};
      unit.state = Unit::State::ready;
      unit.fibre = Fibre(std::allocator_arg, StackOfUnit{index}, run_unit);
    }
    for (bool has_waiters = true; has_waiters && fault_.empty();) {
      for (std::size_t first = 0; first < units_.size(); first += launch_->plane_dim) {
        run_plane(std::span(units_).subspan(first, std::min<std::size_t>(launch_->plane_dim, units_.size() - first)));
      }
      has_waiters = false;
      for (Unit& unit : units_) {
        if (unit.state != Unit::State::at_barrier) continue;
        unit.state = Unit::State::ready;
        has_waiters = true;
      }
    }
    return fault_;
  }

 private:
  static Fibre run_unit(Fibre&& scheduler) {
    current->scheduler_ = std::move(scheduler);
    const Kernel& kernel = *current->launch_->kernel;
    kernel.run(kernel, current->launch_->arguments.data());
    current->running_->state = Unit::State::done;
    return std::move(current->scheduler_);
  }

  static void trap() {
    current->fault_ = "a misaligned access, an index past an array, or undefined arithmetic";
    current->pause(Unit::State::done);
  }

  static Word exchange(PlaneCall call, Word mask, Word value, unsigned lane) {
    Unit& unit = *current->running_;
    unit.call = call;
    unit.mask = mask;
    unit.value = value;
    unit.lane = lane;
    current->pause(Unit::State::in_plane_call);
    return unit.result;
  }

  void pause(Unit::State state) {
    running_->state = state;
    scheduler_ = std::move(scheduler_).resume();
  }

  void run_plane(std::span<Unit> plane) {
    while (fault_.empty()) {
      for (Unit& unit : std::views::reverse(plane)) {
        if (unit.state != Unit::State::ready) continue;
        running_ = &unit;
        runtime_->thread = unit.position;
        unit.fibre = std::move(unit.fibre).resume();
      }
      if (std::ranges::count(plane, Unit::State::in_plane_call, &Unit::state) == 0) return;
      finish_call(plane);
    }
  }

  void finish_call(std::span<Unit> plane) {
    const Word lanes = ~Word{0} >> (64 - plane.size());
    Word votes = 0;
    for (std::size_t lane = 0; lane < plane.size(); ++lane) {
      votes |= plane[lane].value << lane;
      runtime_->gathered[lane] = plane[lane].value;
    }
    for (Unit& unit : plane) {
      if (unit.state != Unit::State::in_plane_call || unit.call != plane[0].call) {
        fault_ = "only a part of a plane makes a plane call";
      } else if (unit.mask != 0 && unit.mask != lanes) {
        fault_ = "a plane call's mask is not the lanes that exist";
      } else if (unit.lane >= plane.size()) {
        fault_ = "a shuffle reads a lane that does not exist";
      } else {
        unit.result = unit.call == PlaneCall::ballot ? votes : plane[unit.lane].value;
        unit.state = Unit::State::ready;
      }
    }
  }

  static inline Cube* current = nullptr;
  const Launch* launch_;
  Runtime* runtime_;
  std::vector<Unit> units_;
  Unit* running_ = nullptr;
  Fibre scheduler_;
  std::string fault_;
};

}  // namespace

std::string run_grid(const Launch& launch) {
  const std::span shared(launch.program->dynamic_shared(), launch.shared_bytes + kFenceBytes);
  std::ranges::fill(shared, kJunk);
  Cube cube(launch);
  for (unsigned z = 0; z < launch.grid.z; ++z) {
    for (unsigned y = 0; y < launch.grid.y; ++y) {
      for (unsigned x = 0; x < launch.grid.x; ++x) {
        if (std::string fault = cube.run({x, y, z}); !fault.empty()) return fault;
      }
    }
  }
  return std::ranges::count(shared.last(kFenceBytes), kJunk) == kFenceBytes ? ""
                                                                            : "a write past the dynamic shared memory";
}

}  // namespace stand_in
