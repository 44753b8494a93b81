#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

// Numbers for people, in three digits and a unit.
namespace kiln::support {

// "1.25 ms".
std::string duration_text(std::chrono::duration<double> time);

// "12.5 GB/s" for a unit of "B/s". The prefixes are powers of 1,000.
std::string amount_text(double amount, std::string_view unit);

}  // namespace kiln::support
