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

// A `wanted` of none takes any type that kiln has.
AnyTensor import_dlpack(const Client& client, DLManagedTensorVersioned* tensor, ir::Scalar wanted);
DLManagedTensorVersioned* export_dlpack(const Client& client, const AnyTensor& tensor);

}  // namespace runtime

// Borrows a DLPack 1.x tensor's memory, and calls its deleter when that is done with. If this throws, the tensor is
// still the caller's.
template <class T>
[[nodiscard]] TensorHandle<T> from_dlpack(const Client& client, DLManagedTensorVersioned* tensor) {
  runtime::AnyTensor any = runtime::import_dlpack(client, tensor, detail::kScalarOf<T>);
  return {runtime::typed<T>(std::move(any.buffer)), any.shape, any.strides};
}

// Waits for the client, and shares the tensor's memory until the result's deleter is called.
template <class T>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack(const Client& client, const TensorHandle<T>& tensor) {
  return runtime::export_dlpack(client, {runtime::untyped(tensor.buffer), tensor.shape, tensor.strides});
}

}  // namespace kiln
