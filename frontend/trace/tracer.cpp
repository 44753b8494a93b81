#include "frontend/trace/tracer.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "ir/limits.hpp"
#include "ir/text/library_path.hpp"

namespace kiln::detail {
namespace {

// Bounds a trace that does nothing but move values between variables.
constexpr u64 kMaxNodes = 4 * u64{ir::kMaxOperations};

thread_local Tracer* current_tracer = nullptr;

u32 next_serial() {
  static std::atomic<u32> last{0};
  const u32 serial = ++last;
  return serial != 0 ? serial : ++last;
}

}  // namespace

CallSite::CallSite(SourceLine at) {
  if (current_tracer == nullptr) return;
  outer_ = current_tracer->call_site;
  if (at.file != nullptr && !ir::is_library_path(at.file)) current_tracer->call_site = at;
}

CallSite::~CallSite() {
  if (current_tracer != nullptr) current_tracer->call_site = outer_;
}

Tracer::Tracer(ir::Header header, TraceOptions options, InferredLineSizes& line_sizes)
    : outer_(std::exchange(current_tracer, this)),
      serial_(next_serial()),
      function_(std::move(header)),
      options_(options),
      line_sizes_(&line_sizes) {}

Tracer::~Tracer() { current_tracer = outer_; }

Tracer* Tracer::current() { return current_tracer; }

Tracer& Tracer::at(SourceLine line) {
  if (current_tracer == nullptr) {
    throw Error(
        fmt::format("{}kernel code ran outside a trace: it works only in a function that a Kernel launches, "
                    "and on the thread that launches it",
                    line.file != nullptr ? fmt::format("{}:{}: ", line.file, line.line) : ""));
  }
  ++current_tracer->calls_;
  current_tracer->set_line(line);
  current_tracer->check_health();
  return *current_tracer;
}

void Tracer::set_line(SourceLine line) {
  if (line.file == nullptr) return;
  if (call_site.file != nullptr && ir::is_library_path(line.file)) line = call_site;
  const auto [entry, is_new] = files_.try_emplace(line.file);
  if (is_new) {
    // One path may have several addresses.
    std::vector<std::string>& paths = function_.files;
    entry->second = static_cast<u32>(std::ranges::find(paths, line.file) - paths.begin());
    if (entry->second == paths.size()) paths.emplace_back(line.file);
  }
  builder_.set_location({.file = entry->second, .line = line.line});
}

void Tracer::check_health() const {
  if (poison_ != nullptr) ir::fail(function_, poisoned_at_, poison_);
  if ((!repeat && counted_nodes() > ir::kMaxOperations) || function_.nodes.size() > kMaxNodes) {
    fail(
        fmt::format("there are more operations than the limit of {} in a kernel. A C++ loop is unrolled while "
                    "tracing; a loop over range() is not",
                    ir::kMaxOperations));
  }
}

ir::Function Tracer::finish() {
  check_health();
  if (!owners_.empty()) {
    ir::fail(function_, function_[owners_.back()].location,
             "an exception left this branch or loop while it was traced");
  }
  if (late_fault_) ir::fail(function_, late_fault_->location, late_fault_->what);
  builder_.set_location({});
  builder_.emit(ir::Op::return_);
  return std::move(function_);
}

void Tracer::fail_at_end(ir::Location location, std::string what) {
  if (!late_fault_) late_fault_ = {location, std::move(what)};
}

void Tracer::poison(ir::Location location, const char* what) noexcept {
  if (poison_ != nullptr) return;
  poisoned_at_ = location;
  poison_ = what;
}

ir::Id Tracer::node(Handle handle) {
  if (handle.trace != serial_) fail("this uses a value from another trace: pass it as a parameter");
  return static_cast<ir::Id>(handle.id);
}

ir::Id Tracer::value(Value value) {
  const ir::Id id = node(value);
  if (type(id).is_none()) fail(fmt::format("`{}` gives no value", info(function_[id].op).name));
  if (is_visible(value)) return id;
  // Equal constants share a node, so its line may be another's.
  const std::string what =
      function_.constant(id) ? "a constant" : "the value from " + describe(function_, function_[id].location);
  fail(what + " is used outside the branch or loop that made it: carry it out in a Var");
}

ir::ResourceId Tracer::resource(Handle array) {
  if (!array) fail("this uses a Local or a Shared that has been moved from");
  if (array.trace != serial_) fail("this uses a variable or an array from another trace");
  const auto id = static_cast<ir::ResourceId>(array.id);
  if (!is_open(facts(id).region)) {
    fail(fmt::format("the variable from {} is used outside the branch or loop that declares it",
                     describe(function_, function_[id].location)));
  }
  return id;
}

Handle Tracer::publish(ir::ResourceId resource, Array known) {
  facts(resource) = known;
  return handle(resource);
}

InferredLineSizes::Declaration Tracer::next_declaration(SourceLine line) {
  return {line.file, line.line, declarations_[{line.file, line.line}]++};
}

ir::Id Tracer::constant(ir::Type type, ir::Bits bits) {
  const auto [entry, is_new] = constants_.try_emplace({type.scalar, type.lanes, bits & type.all_ones()});
  if (is_new || !is_visible(entry->second)) entry->second = publish(builder_.constant(type, bits));
  return ir::Id{entry->second.id};
}

ir::Id Tracer::with_lanes(ir::Id value, u32 lanes) {
  const ir::Type given = type(value);
  if (given.lanes == lanes) return value;
  if (given.is_line()) fail(fmt::format("a line of {} does not match a line of {}", given.lanes, lanes));
  return builder_.emit(ir::Op::splat, given.with_lanes(lanes), {value});
}

void Tracer::enter(ir::Id owner, std::size_t region) {
  if (owners_.size() == ir::kMaxRegionDepth) {
    fail(fmt::format("regions are nested deeper than the limit of {}", ir::kMaxRegionDepth));
  }
  const ir::RegionId inner = function_[owner].regions[region];
  open_.resize(function_.regions.size());
  open_[static_cast<std::size_t>(inner)] = true;
  owners_.push_back(owner);
  builder_.enter(inner);
  ++stretch_;
}

Loop Tracer::enter_loop(ir::Id loop) {
  const Handle opened = publish(loop);
  enter(loop, 0);
  return {opened, static_cast<u32>(function_.resources.size())};
}

void Tracer::leave(ir::Id owner) {
  if (owners_.empty() || owners_.back() != owner) fail("an exception left a branch or a loop while it was traced");
  open_[static_cast<std::size_t>(builder_.region())] = false;
  owners_.pop_back();
  builder_.leave();
  ++stretch_;
}

}  // namespace kiln::detail
