#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/devices/device.hpp"

// Drivers are given an image without its size, and would read past the end of one that is cut off. These throw an
// `Error` first, and otherwise give what the driver is to load.
namespace kiln::runtime::driver {

std::string checked_nvidia_image(std::string_view image);

// From an offload bundle, the code object for `arch`, which is the GPU's full name with its settings.
std::string checked_amd_image(std::string_view image, std::string_view arch);

// The MessagePack metadata of a checked code object.
std::string_view amd_metadata(std::string_view code_object);

// From that metadata, since HIP has no call for it.
std::vector<ParameterPlace> amd_signature(std::string_view code_object, const std::string& name);

}  // namespace kiln::runtime::driver
