#pragma once

#include <kiln/runtime/devices.hpp>

#include <string>
#include <string_view>

// Numbers for people, in three digits and a unit.
namespace kiln::runtime {

// "1.25 ms".
std::string duration_text(Seconds time);

// "12.5 GB/s" for a unit of "B/s". The prefixes are powers of 1,000.
std::string amount_text(double amount, std::string_view unit);

}  // namespace kiln::runtime
