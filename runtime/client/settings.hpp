#pragma once

#include <kiln/runtime/client.hpp>

#include <filesystem>
#include <optional>
#include <string_view>

namespace kiln::runtime {

std::optional<u32> parse_number(std::string_view text);

// Nothing if the variable is not set. Throws an `Error` if it is not a number.
std::optional<u32> number_from_environment(const char* variable);

// Whether KILN_DEBUG_INFO asks for kernels that debuggers and profilers can follow back to the C++.
bool wants_debug_info();

// Whether the variable is set to anything but 0.
bool is_set(const char* variable);

// Creates the folder that the variable names, or throws an `Error`. Empty if it is not set.
std::filesystem::path folder_from_environment(const char* variable);

// Fills in what the options leave open for a device.
ClientOptions with_environment(ClientOptions options);

}  // namespace kiln::runtime
