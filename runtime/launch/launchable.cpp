#include "runtime/launch/launchable.hpp"

#include <kiln/codegen/arguments.hpp>

#include <algorithm>

#include "runtime/client/destination.hpp"

namespace kiln::runtime {
namespace {

void check_writes(const Launchable& kernel, const Request& request) {
  for (std::size_t index = 0; index < kernel.uses.size(); ++index) {
    if (!request.buffers.span()[index].allocation->is_read_only || !kernel.uses[index].writes) continue;
    const auto slot = std::ranges::find_if(
        request.slots.span(), [&](const Slot& each) { return each.kind == Slot::Kind::buffer && each.value == index; });
    request.refuse(slot->argument, "the kernel writes to it, and it is borrowed from read-only memory");
  }
}

void launch_in_pieces(Commands& commands, const Launchable& kernel, const Dispatch& dispatch, CubeCount limit) {
  const CubeCount whole = dispatch.cube_count;
  const auto part = [](u64 first, u32 count, u32 most) { return std::min<u64>(count - first, most); };
  for (u64 z = 0; z < whole.z; z += limit.z) {
    for (u64 y = 0; y < whole.y; y += limit.y) {
      for (u64 x = 0; x < whole.x; x += limit.x) {
        decltype(Request::slots) slots;
        for (const Slot& slot : dispatch.slots) slots.push_back(slot);
        for (const u64 value : {x, y, z, u64{whole.x}, u64{whole.y}, u64{whole.z}})
          slots.push_back({Slot::Kind::scalar, ir::kU32, 0, value});
        Dispatch piece = dispatch;
        piece.cube_count = {part(x, whole.x, limit.x), part(y, whole.y, limit.y), part(z, whole.z, limit.z)};
        piece.slots = slots.span();
        commands.launch(kernel.code, piece);
      }
    }
  }
}

}  // namespace

Launchable::Launchable(const ir::Function& function, std::shared_ptr<const DeviceKernel> own_code)
    : Launchable(function.name, std::move(own_code)) {
  rules = narrow_read_rules(function);
  report_log = report_log_of(function);
  uses = buffer_uses(function);
}

std::vector<Use> buffer_uses(const ir::Function& function) {
  std::vector<Use> uses;
  for (const auto& field : codegen::lay_out_arguments(function, codegen::Packing::signature, false).fields) {
    if (field.kind == codegen::ArgumentLayout::Kind::address) uses.push_back({field.reads, field.writes});
  }
  return uses;
}

void enqueue(const Client& client, const Launchable& kernel, Request& request, CubeCount cube_count,
             LaunchExtras extras) {
  check_rules(kernel.rules, request, cube_count);
  check_writes(kernel, request);
  const Destination to(client);
  std::optional<Reports> reports;
  if (kernel.report_log) {
    reports = {kernel.report_log, allocate(client, kernel.report_log->words(), ir::Scalar::u32, false)};
    KernelLauncher launcher(request, 0);
    reports->words.register_with(launcher);
  }
  const Dispatch dispatch{cube_count,          request.slots.span(), request.buffers.span(), request.cube_dim,
                          extras.shared_bytes, kernel.uses,          extras.is_awaited};
  to.suspect(kernel.name);
  to.give([&](Commands& commands) {
    if (reports) commands.clear(reports->counts());
    if (kernel.takes_pieces) {
      launch_in_pieces(commands, kernel, dispatch, to.device().grid_limit());
    } else {
      commands.launch(kernel.code, dispatch);
    }
  });
  if (reports) to.expect(*reports);
}

}  // namespace kiln::runtime
