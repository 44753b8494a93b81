#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runtime/devices/common/driver/images.hpp"

namespace kiln::runtime::driver {

std::vector<ParameterPlace> amd_signature(std::string_view code_object, const std::string& name) try {
  const auto metadata = nlohmann::json::from_msgpack(amd_metadata(code_object));
  for (const nlohmann::json& kernel : metadata.at("amdhsa.kernels")) {
    if (kernel.at(".name") != name) continue;
    std::vector<ParameterPlace> places;
    for (const nlohmann::json& argument : kernel.value(".args", nlohmann::json::array())) {
      if (argument.at(".value_kind").get<std::string>().starts_with("hidden_")) continue;
      places.push_back({argument.at(".offset").get<u16>(), argument.at(".size").get<u16>()});
    }
    return places;
  }
  throw Error(fmt::format("the code object's metadata has no kernel {:?}", name));
} catch (const nlohmann::json::exception& error) {
  throw Error(fmt::format("the code object's metadata is corrupt: {}", error.what()));
}

}  // namespace kiln::runtime::driver
