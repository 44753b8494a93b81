#pragma once

#include <kiln/runtime/request.hpp>

#include <string>
#include <vector>

namespace kiln::runtime {

struct ClientState;

// A readable description of everything that tells a compiled kernel apart from others of the same name. KILN_LOG
// compares two of these to explain a recompilation.
class Variant {
 public:
  Variant(const ClientState& state, const Request& request, bool in_pieces);

  // A phrase for each thing that is not as it was in `earlier`, such as "cube dim (64, 1, 1) -> (128, 1, 1)".
  [[nodiscard]] std::vector<std::string> changes_since(const Variant& earlier) const;

 private:
  struct Fact {
    std::string subject;
    u32 argument;  // 0 if the fact is not about an argument.
    std::string value{};
    u32 items = 0;             // How many parts of the argument `value` lists.
    std::vector<u64> words{};  // The key's exact words, since `value` may be abbreviated.

    void add(std::string_view item);
    [[nodiscard]] bool is_as(const Fact& other) const;
  };

  Fact& about(std::string_view what, u32 argument = 0);
  void add_key(const Request& request);
  void add_slots(const Request& request);

  std::vector<Fact> facts_;
};

}  // namespace kiln::runtime
