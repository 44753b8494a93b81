#include "ir/interpreter/check/checker.hpp"

#include <algorithm>

namespace kiln::ir::interpreter {
namespace {

// How many more instructions may run while a `Suspicion` is pending. The limit is needed because an uninitialised value
// may keep a loop going for ever.
constexpr std::uint64_t kPatience = 50'000'000;

std::uint64_t index_of(const Instruction& access, const Unit& unit) { return unit.frame[access.inputs[0]]; }

}  // namespace

Checker::Checker(const Program& program, const Cube& cube, const Memory& memory, Checks checks,
                 std::span<const Bits> frames, std::span<const std::byte> shared)
    : program_(&program),
      cube_(&cube),
      memory_(&memory),
      checks_(checks),
      shared_(shared),
      shared_written_(shared.size()),
      is_changed_(program.header.resources.size()),
      arrays_(program.header.resources.size()),
      faults_(program, cube),
      taint_(frames) {
  for (const Instruction& instruction : program.instructions) {
    if (instruction.code == Code::store || instruction.code == Code::atomic) is_changed_[instruction.resource()] = true;
    has_fences_ |= instruction.code == Code::fence;
  }
}

void Checker::bind(std::span<const BufferHistory> histories) {
  std::vector<ResourceId> buffers;
  for (std::uint32_t index = 0; index < program_->header.resources.size(); ++index) {
    const ResourceId id{index};
    const Space space = (*program_)[id].space;
    if (space == Space::shared) arrays_[id] = {shared_written_.data() + (memory_->data(id) - shared_.data()), true};
    if (space != Space::buffer) continue;
    const BufferHistory history = histories.empty() ? BufferHistory{nullptr, index + 1} : histories[buffers.size()];
    arrays_[id].written = history.written;
    faults_.set_argument(id, history.argument);
    buffers.push_back(id);
  }
  const auto end_of = [&](ResourceId id) {
    return memory_->data(id) + (memory_->length(id) * (*program_)[id].type.bytes());
  };
  // A buffer can have a race only if it overlaps a buffer that the kernel writes, which may be itself. With the buffers
  // sorted by address, two sweeps find those overlaps: the first for written buffers that start no later than this one,
  // and the second for the next written buffer that starts after it.
  const std::less<const std::byte*> is_below;
  const auto start_of = [&](ResourceId id) { return memory_->data(id); };
  if (by_start_.empty()) by_start_ = std::move(buffers);
  if (!std::ranges::is_sorted(by_start_, is_below, start_of)) std::ranges::sort(by_start_, is_below, start_of);
  const std::byte* furthest_end = nullptr;
  for (const ResourceId id : by_start_) {
    if (is_changed_[id]) furthest_end = std::max<const std::byte*>(furthest_end, end_of(id), is_below);
    arrays_[id].may_race = is_below(memory_->data(id), furthest_end);
  }
  const std::byte* next_start = nullptr;
  for (std::size_t place = by_start_.size(); place-- > 0;) {
    const ResourceId id = by_start_[place];
    if (next_start != nullptr && is_below(next_start, end_of(id))) arrays_[id].may_race = true;
    if (is_changed_[id] && memory_->length(id) != 0) next_start = memory_->data(id);
  }
}

void Checker::watch(std::span<const BufferHistory> histories, const std::function<void()>& run) {
  bind(histories);
  suspicion_.reset();
  launch_.emplace(static_cast<std::uint32_t>(program_->header.cube_dim.units()), cube_->plane_dim, has_fences_);
  std::optional<Error> fault;
  try {
    run();
  } catch (const Error& error) {
    fault = error;
  }
  launch_.reset();
  if (suspicion_) fault = suspicion_->error;  // A later fault may be a result of the uninitialised value.
  if (fault) throw Error(*fault);
}

void Checker::start_cube() {
  launch_->order.start_cube();
  taint_.clear();
  std::ranges::fill(shared_written_, std::byte{0});
}

void Checker::observe_together(std::span<const Unit> units) {
  const Instruction& stop = *units.front().next;
  if (stop.op == Op::sync_cube) {
    launch_->order.sync_cube();
  } else if (stop.op == Op::sync_plane) {
    launch_->order.sync_plane(units.front().pos);
  } else if (taint_.is_active()) {
    taint_.follow(stop, units);
  }
}

void Checker::inspect(const Instruction& instruction, const Unit& unit) {
  if (suspicion_ && --suspicion_->patience == 0) throw Error(suspicion_->error);
  switch (instruction.code) {
    case Code::load:
    case Code::store:
    case Code::atomic: inspect_access(instruction, unit); break;
    case Code::fence:
      launch_->order.fence(unit.pos, instruction.op == Op::fence_cube ? Scope::cube : Scope::device);
      break;
    case Code::jump_unless: use(instruction, unit, instruction.inputs[0], "branches on the value"); break;
    case Code::clear: {
      const std::byte* first = memory_->locals_of(instruction.resource(), unit);
      taint_.clear(first, first + (*program_)[instruction.resource()].bytes());
      break;
    }
    default:
      if (taint_.is_active()) taint_.follow(instruction, unit);
  }
}

// Returns whether this access may be out of bounds without that being a fault. Loads may, unless `Checks::reads` is
// set. So may a write at the unit's own `absolute_pos()`: a grid is rounded up to whole cubes, and kernels rely on the
// extra units' writes being dropped.
bool Checker::may_miss(const Instruction& access, const Unit& unit) const {
  if (program_->header.bounds == Bounds::unchecked) return false;
  if (access.code == Code::load) return !checks_.reads;
  return access.own_position != kNoSlot &&
         unit.frame[access.own_position] == position(*cube_, unit, Op::absolute_pos, Axis::linear);
}

void Checker::inspect_access(const Instruction& access, const Unit& unit) {
  use(access, unit, access.inputs[0], "indexes with the value");
  use(access, unit, access.guard, "indexes with the value");
  if (access.lane != kNoSlot) use(access, unit, access.lane, "indexes with the value");
  const std::uint64_t length = memory_->length(access.resource());
  const bool is_inside = static_cast<std::uint64_t>(access.input_type.extend(index_of(access, unit))) < length;
  if ((!is_inside || unit.frame[access.guard] == 0) && !may_miss(access, unit))
    throw faults_.out_of_bounds(culprit(access, unit), unit, length);

  const std::byte* element = memory_->locate(access, unit);
  for (Slot lane = 0; lane < access.type.lanes; ++lane) {
    const std::byte* address = element == nullptr ? nullptr : element + (lane * access.type.scalar_bytes());
    if (address != nullptr && arrays_[access.resource()].may_race) find_race(access, unit, address);
    if (access.code != Code::store) follow_load(access, unit, address, lane);
    if (access.code != Code::load && address != nullptr) follow_store(access, unit, address, lane);
  }
  if (access.code == Code::atomic && element != nullptr) launch_->order.atomic(unit.pos, element);
}

void Checker::find_race(const Instruction& access, const Unit& unit, const std::byte* address) {
  const AccessKind how = access.code == Code::load    ? AccessKind::read
                         : access.code == Code::store ? AccessKind::write
                                                      : AccessKind::atomic;
  const Instruction* first = program_->instructions.data();
  const std::optional<Stamp> earlier =
      launch_->races.touch(address, access.type.scalar_bytes(), (*program_)[access.resource()].space == Space::shared,
                           how, {launch_->order.now(), unit.pos, static_cast<std::uint32_t>(&access - first)});
  if (!earlier || (suspicion_ && suspicion_->address != address)) return;
  suspicion_.reset();
  throw faults_.race(culprit(access, unit),
                     {first + earlier->instruction, earlier->unit, launch_->order.cube_at(earlier->time)},
                     index_of(access, unit));
}

std::byte* Checker::written_flag(const Instruction& access, const std::byte* address) const {
  std::byte* flags = arrays_[access.resource()].written;
  return flags == nullptr || address == nullptr ? nullptr : flags + (address - memory_->data(access.resource()));
}

void Checker::follow_load(const Instruction& access, const Unit& unit, const std::byte* address, Slot lane) {
  const std::byte* flag = written_flag(access, address);
  const bool is_blind = flag != nullptr && *flag == std::byte{0};
  if (!is_blind && !taint_.is_active()) return;
  const Taint::Origin origin =
      is_blind ? taint_.add({&access, unit.pos, index_of(access, unit), address}) : taint_.at(address);
  taint_.of(unit, access.result + lane) = origin;
  if (origin != 0 && access.code == Code::atomic && access.op != Op::atomic_swap)
    suspect(access, unit, taint_.read(origin), is_blind ? "" : "atomically updates a copy");
}

void Checker::follow_store(const Instruction& access, const Unit& unit, const std::byte* address, Slot lane) {
  if (taint_.is_active()) {
    const Slot value = access.inputs[1] + lane;
    const Taint::Origin origin = taint_.of(unit, value);
    // A unit may load a line, set some lanes and store it back. The other lanes then simply remain unwritten.
    if (origin != 0 && access.type.is_line() && taint_.read(origin).address == address) return;
    if (access.code == Code::atomic) use(access, unit, access.inputs[2], "gives the value to an atomic");
    if (access.code == Code::atomic) use(access, unit, value, "gives the value to an atomic");
    if ((*program_)[access.resource()].space == Space::buffer) {
      use(access, unit, value, "stores the value");
    } else {
      taint_.set(address, origin);
    }
  }
  if (std::byte* flag = written_flag(access, address)) *flag = std::byte{1};
}

void Checker::use(const Instruction& instruction, const Unit& unit, Slot slot, std::string_view how) {
  if (taint_.is_active() && taint_.of(unit, slot) != 0)
    suspect(instruction, unit, taint_.read(taint_.of(unit, slot)), how);
}

void Checker::suspect(const Instruction& instruction, const Unit& unit, const UninitialisedRead& read,
                      std::string_view how) {
  if (!suspicion_) suspicion_ = {faults_.unwritten(culprit(instruction, unit), how, read), read.address, kPatience};
}

Culprit Checker::culprit(const Instruction& instruction, const Unit& unit) const {
  return {&instruction, unit.pos, position(*cube_, unit, Op::cube_pos, Axis::linear)};
}

}  // namespace kiln::ir::interpreter
