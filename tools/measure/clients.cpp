#include "tools/measure/clients.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "codegen/expansions/planes.hpp"
#include "support/environment.hpp"

namespace kiln::tools {
namespace {

Client open_usual(const std::string& device, const ClientOptions& options) {
  unsetenv("KILN_RECORD");  // It may be left over from the program's run.
  return Client::open(device.empty() ? name_of(Client::open().properties()) : device, options);
}

}  // namespace

std::string name_of(const DeviceProperties& device) {
  return device.index == 0 ? device.name : device.name + ':' + std::to_string(device.index);
}

ReplayDevice::ReplayDevice(const std::string& name, ClientOptions options)
    : options_(std::move(options)), usual_(open_usual(name, options_)) {}

const Client& ReplayDevice::client_for(const runtime::SavedLaunch& saved) {
  const DeviceProperties& device = usual_.properties();
  const bool matters = uses_planes(*saved.function) || saved.device == device.name;
  const bool is_modelled = !device.arch.empty() && device.arch == support::environment("KILN_MODELLED_GPU");
  const bool is_chosen = is_modelled || !support::environment("KILN_PLANE_DIM").empty();
  if (!matters || saved.plane_dim == device.plane_dim || is_chosen) return usual_;
  const auto [entry, is_new] = by_plane_dim_.try_emplace(saved.plane_dim, usual_);
  if (!is_new) return entry->second;
  ClientOptions options = options_;
  options.plane_dim = saved.plane_dim;
  try {
    return entry->second = Client::open(name_of(device), options);
  } catch (const Error&) {
    return usual_;  // It has opened with all else the same, so it lacks such planes.
  }
}

std::string note_on_planes(const runtime::SavedLaunch& saved, const DeviceProperties& device) {
  if (saved.plane_dim == device.plane_dim || !uses_planes(*saved.function)) return "";
  return fmt::format("it was recorded with planes of {} units, and ran with planes of {} on {}", saved.plane_dim,
                     device.plane_dim, name_of(device));
}

}  // namespace kiln::tools
