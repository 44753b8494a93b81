find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)

find_package(LLVM 22.1 CONFIG QUIET)
kiln_add_back_end(cpu FOUND LLVM_FOUND NEEDS "LLVM 22 (Debian's llvm-22-dev)")
