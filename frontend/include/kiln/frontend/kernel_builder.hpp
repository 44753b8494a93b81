#pragma once

#include <kiln/frontend/tensor.hpp>
#include <kiln/runtime/dynamic_kernel.hpp>

#include <functional>
#include <string_view>

namespace kiln {

// Builds a kernel whose parameter list is known only at run time. The kernel's body declares each parameter by calling
// `array`, `tensor` or `scalar` while it is traced. A launch passes the arguments in the same order.
class KernelBuilder {
 public:
  // Traces `body` and returns the kernel. `body` may capture anything. It may be called more than once, but never after
  // `build` has returned.
  [[nodiscard]] static DynamicKernel build(std::string_view name, CubeDim cube_dim,
                                           const std::function<void(KernelBuilder&)>& body, KernelOptions options = {},
                                           detail::SourceLine at = {});

  KernelBuilder(const KernelBuilder&) = delete;
  KernelBuilder& operator=(const KernelBuilder&) = delete;
  ~KernelBuilder() = default;

  // Declares the next parameter as an array. A line size other than 1 requires T to be a `Line`.
  template <class T>
  Array<T> array(u32 line_size = 1) {
    declare_buffer(detail::kLaneType<T>.scalar, line_size);
    return reader_.array<T>();
  }

  // Declares the next parameter as a tensor with `rank` dimensions.
  template <class T>
  Tensor<T> tensor(u32 rank, u32 line_size = 1) {
    declare_buffer(detail::kLaneType<T>.scalar, line_size);
    declare_dims(rank);
    return {reader_, rank};
  }

  // Declares the next parameter as a number that is passed at each launch.
  template <detail::ElementType T>
  Val<T> scalar() {
    request_.slots.push_back({runtime::Slot::Kind::scalar, {detail::kScalarOf<T>}, ++parameters_, 0});
    return reader_.scalar<T>();
  }

 private:
  KernelBuilder(std::string_view name, CubeDim cube_dim, detail::SourceLine at) : request_(name, {}, cube_dim, at) {}

  void declare_buffer(ir::Scalar scalar, u32 line_size);
  void declare_dims(u32 rank);

  runtime::Request request_;
  ParameterReader reader_{request_};
  u32 parameters_ = 0;
};

}  // namespace kiln
