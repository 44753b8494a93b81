#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Writes each `copy` as a load and a store:
//
//   copy @to[%i], @from[%j]     becomes      %x = load @from[%j]
//                                            store @to[%i], %x
Function expand_copies(const Function& function);

}  // namespace kiln::ir
