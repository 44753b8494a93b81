#include "runtime/cache/compile.hpp"

#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#include "codegen/expansions/grid.hpp"
#include "ir/analysis/shared_layout.hpp"
#include "ir/passes/expand_reports.hpp"
#include "runtime/cache/dump.hpp"
#include "runtime/client/settings.hpp"
#include "runtime/devices/common/driver_call.hpp"

namespace kiln::runtime {

CompileJob::CompileJob(ClientState& state, const Request& request, const KernelSource& source, bool in_pieces)
    : state_(&state), function_(source.build(request)), specialisation_(specialise(request)), in_pieces_(in_pieces) {
  const DeviceProperties& device = state.device->properties();
  check_shared_limit(*function_, device.max_shared_bytes, fmt::format("device \"{}\"", device.name));
  to_run_ = state.device->checks() ? source.build_for_checking(request) : function_;
  tracing_ = Clock::now() - created_;
  if (state.is_logged) log_.emplace(state, request, in_pieces);
}

// Empty if the kernel is not for the disk.
std::string CompileJob::disk_key() const {
  const std::string compiler = state_->disk.is_on() ? state_->device->compiler_identity() : "";
  if (compiler.empty()) return "";
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", kBuildId, compiler, wants_debug_info(),
                     codegen::to_string(specialisation_), in_pieces_, ir::print(*function_));
}

// A dump needs the source, which is not stored.
std::shared_ptr<const DeviceKernel> CompileJob::restore(const std::string& key) const try {
  if (key.empty() || Dump::is_on()) return nullptr;
  const std::optional<std::string> binary = state_->disk.load(DiskCache::Kind::kernel, key);
  return binary ? state_->device->restore(*binary) : nullptr;
} catch (const Error&) {
  return nullptr;
}

std::shared_ptr<const DeviceKernel> CompileJob::compile(const std::string& key) const {
  Device& device = *state_->device;
  const Dump dump(*function_, specialisation_);
  Compilation compilation = in_pieces_ ? device.compile(ir::split_grid(ir::expand_reports(*to_run_)), specialisation_)
                                       : device.compile(*to_run_, specialisation_);
  if (!compilation.source.empty()) dump.write(compilation.extension, compilation.source);
  if (!key.empty()) state_->disk.store(DiskCache::Kind::kernel, key, device.binary_of(compilation));
  return std::move(compilation.kernel);
}

void CompileJob::account(const DeviceKernel& code, bool was_on_disk, Clock::time_point start) const {
  const Clock::duration taken = Clock::now() - start;
  state_->compile_ticks += (tracing_ + taken).count();
  if (const Watcher* watcher = state_->watcher.get()) {
    watcher->introduce(code, function_->name, function_, in_pieces_);
    watcher->add_compile(code, was_on_disk, traced_on_ == std::this_thread::get_id() ? created_ : start);
  }
  if (log_) log_->write(was_on_disk, tracing_, taken);
}

std::shared_ptr<const Launchable> CompileJob::run() const {
  return call_compiler(*state_->device, to_run_->nodes.size(), [this] { return make(); });
}

std::shared_ptr<const Launchable> CompileJob::make() const {
  const Clock::time_point start = Clock::now();
  check_local_room(*function_, *state_->device);
  const std::string key = disk_key();
  std::shared_ptr<const DeviceKernel> code = restore(key);
  const bool was_on_disk = code != nullptr;
  if (!was_on_disk) code = compile(key);
  account(*code, was_on_disk, start);
  ++(was_on_disk ? state_->disk_hits : state_->compiles);

  auto kernel = std::make_shared<Launchable>(*function_, std::move(code));
  if (to_run_ != function_) kernel->report_log = report_log_of(*to_run_);
  if (state_->device->checks()) kernel->checked = to_run_;
  kernel->takes_pieces = in_pieces_;
  return kernel;
}

}  // namespace kiln::runtime
