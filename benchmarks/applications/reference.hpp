#pragma once

#include "benchmarks/expect.hpp"

namespace kiln::benchmarks {

// How closely an application's results must match those of its plain C++ loops.
struct Agreement {
  std::size_t outputs = 1;  // So many leading arguments are compared.
  Tolerance tolerance{};
  bool is_ordered = true;  // Otherwise each output is sorted first.
};

// A `Problem::check` for the application of this name.
void check_against_loops(const std::string& name, const Agreement& agreement, const Arguments& inputs,
                         const Arguments& outputs);

}  // namespace kiln::benchmarks
