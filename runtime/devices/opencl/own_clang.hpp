#pragma once

// PoCL and Mesa load clang as a shared library, whose symbols have no versions. In a process that has kiln's LLVM, the
// dynamic linker would give that clang parts of the wrong LLVM, and its first compile would crash. `dlmopen` is no way
// out, since glibc crashes where an isolated library opens another with RTLD_GLOBAL, as PoCL does.
namespace kiln::runtime::opencl {

// Loads each such clang so that it prefers its own symbols. It must come before the loader, which holds the function
// `in_loader`, has been asked for its platforms.
void preload_runtimes_clang(const void* in_loader);

// Whether a runtime, which holds the data `in_runtime`, is one of those and could not be loaded in that way.
bool clashes_with_llvm(const void* in_runtime);

}  // namespace kiln::runtime::opencl
