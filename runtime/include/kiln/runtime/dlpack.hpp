#pragma once

#include <kiln/runtime/client.hpp>
#include <kiln/runtime/tensor_handle.hpp>

struct DLManagedTensorVersioned;

namespace kiln {
namespace runtime {

struct AnyTensor {
  AnyBuffer buffer;
  TensorDims shape;
  TensorDims strides;

  void register_with(KernelLauncher& launcher) const {
    buffer.register_with(launcher);
    detail::register_dims(launcher, shape, strides, buffer.memory.size);
  }
};

// If `wanted` is `Scalar::none`, any element type that kiln supports is accepted.
AnyTensor import_dlpack(const Client& client, DLManagedTensorVersioned* tensor, ir::Scalar wanted);
DLManagedTensorVersioned* export_dlpack(const Client& client, const AnyTensor& tensor);

}  // namespace runtime

// Wraps a DLPack 1.x tensor without copying it, and takes ownership: kiln calls the tensor's deleter when it no longer
// needs the memory. If this function throws, the caller still owns the tensor.
template <class T>
[[nodiscard]] TensorHandle<T> from_dlpack(const Client& client, DLManagedTensorVersioned* tensor) {
  runtime::AnyTensor any = runtime::import_dlpack(client, tensor, detail::kScalarOf<T>);
  return {runtime::typed<T>(std::move(any.buffer)), any.shape, any.strides};
}

// Waits for the client's work, and exports a tensor without copying it. The memory stays alive until the result's
// deleter is called.
template <class T>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack(const Client& client, const TensorHandle<T>& tensor) {
  return runtime::export_dlpack(client, {runtime::untyped(tensor.buffer), tensor.shape, tensor.strides});
}

}  // namespace kiln
