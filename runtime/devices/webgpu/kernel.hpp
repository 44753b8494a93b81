#pragma once

#include <list>
#include <mutex>

#include "runtime/devices/common/cut_loops.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/webgpu/pipeline.hpp"

namespace kiln::runtime::webgpu {

// WebGPU refuses a launch that writes a buffer through one binding and uses it through another. Parameters that lie in
// one allocation then share a binding, which takes another shader, and that is compiled when a launch first needs it.
class Kernel final : public DeviceKernel {
 public:
  // All that a kernel is made from. The disk cache keeps it.
  struct Recipe {
    Recipe(const Context& gpu, const ir::Function& function, Specialisation assumed, u32 own_plane_dim,
           bool trusts_fma);
    explicit Recipe(std::string_view binary);

    [[nodiscard]] std::string binary() const;

    std::string source;  // With a binding for each buffer.
    codegen::WgslInterface interface;
    std::string kir;
    Specialisation specialisation;
    u64 cube_units = 0;
    u32 plane_dim = 0;
    bool fuses_fma = false;
  };

  Kernel(std::shared_ptr<const Context> gpu, Recipe recipe);

  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const CutLoopErrors& cut_loop_errors() const { return cut_loop_errors_; }
  [[nodiscard]] const Pipeline& pipeline_for(const Dispatch& dispatch) const;

 private:
  struct Variant {
    std::vector<u32> binding_of;
    Pipeline pipeline;
  };

  std::shared_ptr<const Context> gpu_;
  Recipe recipe_;
  Pipeline apart_;
  CutLoopErrors cut_loop_errors_;
  mutable std::mutex mutex_;
  mutable std::list<Variant> variants_;
};

}  // namespace kiln::runtime::webgpu
