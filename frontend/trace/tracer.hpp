#pragma once

#include <kiln/frontend/trace/control.hpp>
#include <kiln/runtime/request.hpp>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "ir/builder.hpp"

namespace kiln::detail {

// The sizes of the lines that were declared without one. A trace that learns a size is run again, since what it
// recorded until then took the line for a scalar.
struct InferredLineSizes {
  using Declaration = std::tuple<const char*, u32, u32>;  // A file, a line, and how often that line has run before.

  std::map<Declaration, u32> sizes;
  bool changed = false;
};

struct TraceOptions {
  bool has_assertions = true;
  bool repeats_loops = false;  // Traces each loop's body twice, and throws an `Error` if the two differ.
};

// The function that the calling thread is recording. It is current from its construction to its destruction.
class Tracer {
 public:
  struct Array {
    ir::RegionId region = ir::RegionId::body;               // Where it can be used.
    std::optional<InferredLineSizes::Declaration> unsized;  // Set while its line size is not known.
    ir::Id known = ir::Id::none;                            // A variable's value, as of `known_at`.
    u64 known_at = 0;
  };

  Tracer(ir::Header header, TraceOptions options, InferredLineSizes& line_sizes);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  static Tracer* current();

  // The current tracer, set to record at this line. Throws if there is none, or if the trace has already gone wrong.
  static Tracer& at(SourceLine line);

  ir::Function finish();

  [[nodiscard]] ir::Builder& out() { return builder_; }
  [[nodiscard]] ir::Function& function() { return function_; }
  [[nodiscard]] ir::Type type(ir::Id value) const { return function_[value].type; }
  [[nodiscard]] InferredLineSizes& line_sizes() { return *line_sizes_; }
  [[nodiscard]] const TraceOptions& options() const { return options_; }
  [[nodiscard]] u64 calls() const { return calls_; }  // Of `at`.

  [[noreturn]] void fail(std::string_view what) const { ir::fail(function_, builder_.location(), what); }

  // For a fault that learning a line size may cure. It is thrown when the trace ends.
  void fail_at_end(std::string what) { fail_at_end(builder_.location(), std::move(what)); }
  void fail_at_end(ir::Location location, std::string what);

  // For a fault that is found where nothing can be thrown.
  void poison(ir::Location location, const char* what) noexcept;

  // These check that what a handle names belongs to this trace, and can be used here.
  ir::Id node(Handle handle);
  ir::Id value(Value value);
  ir::ResourceId resource(Handle array);

  [[nodiscard]] Value publish(ir::Id value) const {
    return {{serial_, static_cast<u32>(value)}, static_cast<u32>(builder_.region())};
  }
  Handle publish(ir::ResourceId resource, Array known);
  [[nodiscard]] Handle handle(ir::ResourceId resource) const { return {serial_, static_cast<u32>(resource)}; }
  Array& facts(ir::ResourceId resource) {
    arrays_.resize(function_.resources.size());
    return arrays_[static_cast<std::size_t>(resource)];
  }
  InferredLineSizes::Declaration next_declaration(SourceLine line);

  ir::Id constant(ir::Type type, ir::Bits bits);

  // A scalar is broadcast, and a line must have that many lanes already.
  ir::Id with_lanes(ir::Id value, u32 lanes);

  // Leaves a node that only moves a variable's value out of the count of operations.
  void discount(u64 nodes = 1) { uncounted_ += nodes; }

  void enter(ir::Id owner, std::size_t region);
  Loop enter_loop(ir::Id loop);
  void leave(ir::Id owner);
  [[nodiscard]] const ir::Ids& owners() const { return owners_; }

  // Changes whenever a region is entered or left.
  [[nodiscard]] u64 stretch() const { return stretch_; }

  // Set while a loop's body is traced for the second time.
  struct Repeat {
    Loop first;
    std::size_t depth;  // How many branches and loops are around it.
    u64 counted_nodes;  // When it began.
  };
  std::optional<Repeat> repeat;
  [[nodiscard]] u64 counted_nodes() const { return function_.nodes.size() - uncounted_; }

  SourceLine call_site{nullptr, 0};  // That of the innermost `CallSite` in the user's code.

  // Equal tables are declared once.
  std::map<std::pair<ir::Scalar, std::vector<ir::Bits>>, Handle> tables;

 private:
  struct Fault {
    ir::Location location;
    std::string what;
  };

  void set_line(SourceLine line);
  void check_health() const;
  [[nodiscard]] bool is_open(ir::RegionId region) const { return open_[static_cast<std::size_t>(region)]; }
  [[nodiscard]] bool is_visible(Value value) const { return is_open(ir::RegionId{value.region}); }

  Tracer* outer_;
  u32 serial_;
  ir::Function function_;
  ir::Builder builder_{function_, ir::Builder::Checks::each_node};
  TraceOptions options_;
  InferredLineSizes* line_sizes_;

  std::unordered_map<const char*, u32> files_;
  std::map<std::pair<const char*, u32>, u32> declarations_;
  std::map<std::tuple<ir::Scalar, u8, ir::Bits>, Value> constants_;
  std::vector<Array> arrays_;
  std::vector<bool> open_{true};
  ir::Ids owners_;  // The `if`s and loops that are open.
  u64 stretch_ = 1;
  u64 uncounted_ = 0;
  u64 calls_ = 0;

  std::optional<Fault> late_fault_;
  ir::Location poisoned_at_;
  const char* poison_ = nullptr;
};

// Records what `body` does, as often as it takes to learn the sizes of its lines.
ir::Function trace(const ir::Header& header, TraceOptions options, const std::function<void()>& body);

ir::Resource parameter_for(const runtime::Slot& slot);

}  // namespace kiln::detail
