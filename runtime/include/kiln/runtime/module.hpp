#pragma once

#include <kiln/codegen/gpu_compiler.hpp>
#include <kiln/runtime/client.hpp>
#include <kiln/targets/cpu.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

namespace runtime {
struct ModuleState;
}

// A shared handle to compiled kernels that are loaded on one client's device. Use a `TypedKernel` to launch one.
class Module {
 public:
  // Loads the result of `Kernel::compile`. The compiler must suit the device: `CpuCompiler` for `cpu`, `CudaCompiler`
  // or `NvptxCompiler` for `cuda`, and `HipCompiler` or `AmdgpuCompiler` for `hip`.
  template <class C>
  Module(const Client& client, const CompiledKernel<C>& compiled) : Module(client, load(client, code_of(compiled))) {}

  // Compiles and loads CUDA C++ on `cuda`, or HIP C++ on `hip`. The options are passed to the vendor's compiler.
  static Module from_source(const Client& client, const std::string& source,
                            const std::vector<std::string>& options = {});

  // Loads PTX, a cubin or a fatbin on `cuda`, and a code object or an offload bundle on `hip`.
  static Module from_binary(const Client& client, std::string_view image);

  // Moving a handle copies it, so that no handle is ever empty.
  Module(const Module&) = default;
  Module& operator=(const Module&) = default;
  ~Module() = default;

  [[nodiscard]] const Client& client() const { return client_; }

 private:
  friend runtime::EntryPoint;
  using State = std::shared_ptr<const runtime::ModuleState>;

  Module(const Client& client, State state) : client_(client), state_(std::move(state)) {}

  template <class C>
  static const typename C::Representation& code_of(const CompiledKernel<C>& compiled) {
    if (!compiled.repr) throw Error("cannot load a kernel that was compiled only to source");
    return *compiled.repr;
  }

  static State load(const Client& client, const codegen::CpuObject& object);
  static State load(const Client& client, const codegen::GpuImage& image);

  Client client_;
  State state_;
};

}  // namespace kiln
