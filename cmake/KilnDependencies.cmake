find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)

find_package(LLVM 22.1 CONFIG QUIET)
option(KILN_CPU "Build the CPU compiler and device (needs LLVM 22)" ${LLVM_FOUND})
