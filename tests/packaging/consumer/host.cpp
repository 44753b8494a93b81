// Loads a plug-in, and has it run on each device: host PLUG_IN DEVICE...
// It runs once more from an exit handler that is older than the plug-in, and so follows the plug-in's own.
#include <dlfcn.h>

#include <cstdlib>
#include <iostream>

namespace {

unsigned (*sum_of_squares)(const char* device, unsigned units) = nullptr;

void run(const char* device, unsigned units) { std::cout << device << ' ' << sum_of_squares(device, units) << '\n'; }

}  // namespace

int main(int argc, char** argv) {
  std::atexit([] { run("cpu", 32); });
  // With its symbols global, any of LLVM's that the plug-in exported would reach a driver's own LLVM.
  void* plug_in = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  if (plug_in == nullptr) {
    std::cerr << dlerror() << '\n';
    std::_Exit(1);
  }
  sum_of_squares = reinterpret_cast<decltype(sum_of_squares)>(dlsym(plug_in, "sum_of_squares"));
  for (int index = 2; index < argc; ++index) run(argv[index], 16);
}
