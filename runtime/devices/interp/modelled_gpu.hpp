#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/runtime/devices.hpp>

#include <string>

namespace kiln::runtime {

// Gives an interpreter's properties all that kernels and the library choose by on a GPU of this architecture: its
// planes, shared memory, matrix shapes and compute units. Throws an `Error`, with the choices, for an unknown one.
DeviceProperties model_gpu(DeviceProperties interpreter, const std::string& arch);

// Throws the `Error` that the GPU's compiler would, for a limit that the properties do not show.
void check_fits_modelled_gpu(const ir::Function& function, const std::string& arch);

}  // namespace kiln::runtime
