#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/stand_in/abi.hpp"

namespace stand_in {

// A shared object that `compile` made, in this process.
class Program {
 public:
  explicit Program(std::string_view object);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] const Kernel* kernel(const std::string& name) const;  // Or null.
  [[nodiscard]] Runtime& runtime() const;
  [[nodiscard]] unsigned char* dynamic_shared() const;

 private:
  void* handle_;
};

struct Compiled {
  std::string object;  // Empty if it failed.
  std::string log;
  std::vector<std::string> kernels;
};

// With the host's clang, which traps on misaligned accesses and on undefined arithmetic.
Compiled compile_with_shim(std::string source, std::vector<std::string> kernels, const std::string& shim,
                           const std::vector<std::string>& definitions);

// The same for CUDA C++ and HIP C++.
Compiled compile(const std::string& source, const std::vector<std::string>& definitions);

}  // namespace stand_in
