#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/ir/text.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "codegen/explain/workload.hpp"
#include "ir/analysis/plane_probe.hpp"
#include "ir/pipeline.hpp"

// What `kiln explain` asks of the compilers.
namespace kiln::codegen {

// Something that may make a line slow.
struct Remark {
  enum class Kind : std::uint8_t {
    uncoalesced,
    bank_conflict,
    gather,
    scatter,
    divergent,
    emulated,
    local_memory,
    bounds_check,
    contended,
    memory_order,
    hot,
  };

  // What its cause is estimated to lose.
  struct Cost {
    double extra = 0;  // On its own line, in the `Workload`'s measure.
    Idling idling{};
  };

  [[nodiscard]] std::string_view kind_name() const;

  LineId line;
  Kind kind;
  std::string text;

  friend auto operator<=>(const Remark&, const Remark&) = default;
};

// All that one compiler did to a kernel, noted as it works.
class Transcript {
 public:
  struct Pass {
    std::string name;
    std::shared_ptr<const ir::Listing> before;
    std::shared_ptr<const ir::Listing> after;  // The same object, if nothing changed.
  };

  struct Code {
    std::string title;
    std::string language;
    ir::Listing listing;
  };

  struct Figure {
    std::string name;
    std::string value;
  };

  // Takes a function as it was parsed, which `ir::prepare` accepts.
  Transcript(ir::Function function, bool keeps_passes);
  Transcript(const Transcript&) = delete;
  Transcript& operator=(const Transcript&) = delete;
  ~Transcript() = default;

  // What to compile. Its files have plain names that every tool leaves as they are, for `read_listing` to find.
  [[nodiscard]] const ir::Function& prepared() const { return prepared_; }

  // Gives an error's files their own names again.
  [[nodiscard]] std::string with_real_paths(std::string message) const;

  // For a pipeline that starts with this function. `copy` names it, where a compiler has several.
  ir::PassObserver watch(const ir::Function& start, std::string copy = {});

  // Whether the kernel's author wrote an operation of this node's kind there, and not an expansion.
  [[nodiscard]] bool is_authored(const ir::Node& node) const;

  // `extra` is what the cause adds to the cost of its line: the `workload`'s runs, times a figure from `costs.hpp`.
  void remark(ir::Location location, Remark::Kind kind, std::string text, double extra);

  // For a cause that slows down the whole of the line's branch or loop. Any remark but `divergent` is taken to double
  // the cost of its line as well.
  void remark(ir::Location location, Remark::Kind kind, std::string text);

  // Both are empty unless a launch is known.
  ir::ProbedLaunch launch;
  std::vector<std::uint32_t> argument_numbers;  // Which of its arguments each parameter is part of.

  std::optional<Workload> workload;  // `explain` makes it before the compiler starts.

  std::string processor;
  std::uint32_t plane_dim = 0;
  bool has_matrix_instructions = false;
  std::vector<Pass> passes;
  std::vector<Code> code;  // From the target's source to its machine code.
  std::map<Remark, Remark::Cost> remarks;
  std::vector<Figure> resources;
  std::string resources_by;       // The tool that gave them.
  std::vector<std::string> gaps;  // What cannot be shown or may mislead, and why.
  std::string cubin;

 private:
  std::vector<std::string> real_paths_;
  bool keeps_passes_;
  std::set<std::tuple<std::uint32_t, std::uint32_t, bool>> authored_;
  ir::Function prepared_;
};

// `watch`, or nothing for a compile that keeps no transcript.
ir::PassObserver watch(Transcript* transcript, const ir::Function& start, std::string copy = {});

// How a tool marks its text with the lines of a transcript's function.
enum class Marks : std::uint8_t {
  c_family,  // #line, which may be in a comment
  assembly,  // .file and .loc, or nvdisasm's comments
  spirv,     // OpString and OpLine
  comments,  // //## File "name", line 12
};

// Takes the marks out, with the directives that only serve debuggers and assemblers.
ir::Listing read_listing(std::string_view text, Marks marks);

Transcript::Figure shared_memory_figure(std::uint64_t bytes);

// For a back end whose output a driver compiles further. It adds the source and the figures that kiln knows, and says
// that `driver`, such as "A Vulkan driver", decides the rest.
void explain_source(Transcript::Code source, std::uint64_t shared_bytes, std::string_view driver,
                    Transcript& transcript);

}  // namespace kiln::codegen
