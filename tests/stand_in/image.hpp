#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stand_in {

// A host object in the wrapping of a cubin, a code object or PTX.
struct Image {
  std::string arch;
  std::string object;
  bool is_ptx = false;
};

// `metadata` is MessagePack, for a code object.
std::string wrap(const Image& image, std::string_view metadata = {});

// Nothing if it is the vendor's real thing.
std::optional<Image> unwrap(const char* bytes);

}  // namespace stand_in
