// Loads a plug-in, and has it run on each device: host PLUG_IN DEVICE...
#include <dlfcn.h>

#include <iostream>

int main(int argc, char** argv) {
  // With its symbols global, any of LLVM's that the plug-in exported would reach a driver's own LLVM.
  void* plug_in = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
  if (plug_in == nullptr) {
    std::cerr << dlerror() << '\n';
    return 1;
  }
  const auto sum_of_squares = reinterpret_cast<unsigned (*)(const char*)>(dlsym(plug_in, "sum_of_squares"));
  for (int index = 2; index < argc; ++index) std::cout << argv[index] << ' ' << sum_of_squares(argv[index]) << '\n';
  dlclose(plug_in);
}
