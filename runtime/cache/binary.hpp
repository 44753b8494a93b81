#pragma once

#include <kiln/support/error.hpp>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

// Plain values, and strings and vectors of them, as the bytes that they have in memory. A count comes before each
// string and vector. Recordings are written this way, so it must not change.
namespace kiln::runtime {

template <class Part>
void pack_part(std::string& bytes, const Part& part) {
  if constexpr (std::is_trivially_copyable_v<Part>) {
    bytes.append(reinterpret_cast<const char*>(&part), sizeof part);
  } else {
    pack_part(bytes, part.size());
    bytes.append(reinterpret_cast<const char*>(part.data()), part.size() * sizeof part[0]);
  }
}

template <class Part>
void unpack_part(std::string_view& bytes, Part& part) {
  const auto check = [&](std::size_t count, std::size_t each) {
    if (count > bytes.size() / each) throw Error("a stored kernel is cut off");
  };
  if constexpr (std::is_trivially_copyable_v<Part>) {
    check(1, sizeof part);
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&part), sizeof part));
  } else {
    std::size_t count = 0;
    unpack_part(bytes, count);
    check(count, sizeof part[0]);
    part.resize(count);
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(part.data()), count * sizeof part[0]));
  }
}

template <class... Parts>
std::string pack_binary(const Parts&... parts) {
  std::string bytes;
  (pack_part(bytes, parts), ...);
  return bytes;
}

template <class... Parts>
void unpack_parts(std::string_view& bytes, Parts&... parts) {
  (unpack_part(bytes, parts), ...);
}

template <class... Parts>
void unpack_binary(std::string_view bytes, Parts&... parts) {
  unpack_parts(bytes, parts...);
}

}  // namespace kiln::runtime
