#pragma once

#include <kiln/runtime/request.hpp>

#include <string>
#include <vector>

namespace kiln::runtime {

struct ClientState;

// What selects one compiled kernel among those of its name, in a user's terms.
class Variant {
 public:
  Variant(const ClientState& state, const Request& request, bool in_pieces);

  // A phrase for each thing that is not as it was in `earlier`, such as "cube dim (64, 1, 1) -> (128, 1, 1)".
  [[nodiscard]] std::vector<std::string> changes_since(const Variant& earlier) const;

 private:
  struct Fact {
    std::string subject;
    std::string value;
    std::vector<u64> words{};          // What the value may show too little of.
    std::vector<KeyObject> objects{};  // The same.

    [[nodiscard]] bool is_as(const Fact& other) const;
  };

  Fact& about(const std::string& subject);
  void add_key(const Request& request);
  void add_slots(const Request& request);

  std::vector<Fact> facts_;
};

}  // namespace kiln::runtime
