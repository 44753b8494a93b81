#include <fmt/format.h>

#include "runtime/cache/disk_cache.hpp"
#include "support/files.hpp"
#include "tools/commands.hpp"

namespace kiln::tools {
namespace {

double mebibytes(u64 bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

void run_cache_info() {
  const runtime::DiskCache cache;
  const runtime::DiskCache::Contents contents = cache.contents();
  support::write_standard_output(fmt::format(
      "folder: {}\nstate: {}\nkernels: {}\ntuning results: {}\nsize: {:.2f} MiB\nlimit: {} MiB\n",
      cache.folder().empty() ? "none, since HOME is not set" : cache.folder().string(), cache.is_on() ? "on" : "off",
      contents.kernels, contents.tunings, mebibytes(contents.bytes), cache.limit_bytes() >> 20));
}

void run_cache_clear() {
  const runtime::DiskCache cache;
  const runtime::DiskCache::Contents contents = cache.contents();
  cache.clear();
  support::write_standard_output(fmt::format("removed kernels: {}, tuning results: {}, {:.2f} MiB\n", contents.kernels,
                                             contents.tunings, mebibytes(contents.bytes)));
}

}  // namespace kiln::tools
