#include <kiln/support/error.hpp>

#include "tools/package/subcommands.hpp"

namespace kiln::tools {
namespace {

[[noreturn]] void refuse() { throw Error("this kiln was built with KILN_PACKAGE off; it needs toml++"); }

}  // namespace

void run_package_check(const PackageCheckOptions& /*options*/) { refuse(); }
void run_package_plan(const PackageBuildOptions& /*options*/) { refuse(); }
void run_package_build(const PackageBuildOptions& /*options*/) { refuse(); }
void run_package_export(const PackageExportOptions& /*options*/) { refuse(); }

}  // namespace kiln::tools
