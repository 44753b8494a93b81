#include "bindings/c/handles.hpp"

using kiln::c::attempt;
using kiln::c::required;

kiln_status kiln_list_devices(kiln_device_visitor visit, void* context) {
  return attempt(KILN_ERROR_DEVICE, [&] {
    required(visit, "visit");
    for (const kiln::DeviceStatus& device : kiln::devices()) {
      const std::string& text = device.properties ? device.properties->description : device.why_absent;
      visit(context, device.name.c_str(), device.properties ? 1 : 0, text.c_str());
    }
  });
}

kiln_status kiln_client_open(const char* device, kiln_client** client) {
  return attempt(KILN_ERROR_DEVICE, [&] {
    required(client, "client");
    *client = new kiln_client{device == nullptr ? kiln::Client::open() : kiln::Client::open(device)};
  });
}

kiln_status kiln_client_sync(kiln_client* client) {
  return attempt(KILN_ERROR_LAUNCH, [&] { required(client, "client")->client.sync(); });
}

void kiln_client_release(kiln_client* client) { delete client; }
