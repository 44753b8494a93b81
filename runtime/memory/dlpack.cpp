#ifdef KILN_HAS_DLPACK

#include <kiln/runtime/dlpack.hpp>

#include <dlpack/dlpack.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "runtime/client/destination.hpp"

static_assert(DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION >= 1, "kiln needs DLPack 1.1 or later, for fp8");

namespace kiln::runtime {
namespace {

DLDataType type_of(ir::Type type) {
  const auto code = [&] {
    if (type.is_bool()) return kDLBool;
    if (type.is_integer()) return type.is_signed() ? kDLInt : kDLUInt;
    if (type.is_fp8()) return type.scalar == ir::Scalar::e4m3 ? kDLFloat8_e4m3fn : kDLFloat8_e5m2;
    return type.scalar == ir::Scalar::bf16 ? kDLBfloat : kDLFloat;
  };
  return {static_cast<u8>(code()), static_cast<u8>(8 * type.scalar_bytes()), 1};
}

ir::Scalar scalar_of(DLDataType given) {
  for (const ir::ScalarInfo& known : ir::kScalars) {
    if (known.scalar == ir::Scalar::none) continue;
    const DLDataType own = type_of({known.scalar});
    if (std::tie(own.code, own.bits, own.lanes) == std::tie(given.code, given.bits, given.lanes)) return known.scalar;
  }
  throw Error(
      fmt::format("kiln has no type for code {} with {} bits and {} lanes", given.code, given.bits, given.lanes));
}

DLDevice place_of(const Device& device) {
  return {static_cast<DLDeviceType>(device.dlpack_device_type()), static_cast<i32>(device.properties().index)};
}

// Pinned and managed memory is within reach of the host and of that vendor's GPUs.
bool can_reach(DLDevice own, DLDevice other) {
  switch (other.device_type) {
    case kDLCPU: return own.device_type == kDLCPU;
    case kDLCUDAHost:
    case kDLCUDAManaged: return own.device_type != kDLROCM;
    case kDLROCMHost: return own.device_type != kDLCUDA;
    default: return own.device_type == other.device_type && own.device_id == other.device_id;
  }
}

// Before DLPack 1.2, a dense tensor may have no strides. The stride along a single element means nothing.
TensorDims strides_of(const DLTensor& tensor, const TensorDims& shape) {
  if (tensor.strides == nullptr) return shape.dense_strides();
  std::vector<i64> strides(tensor.strides, tensor.strides + tensor.ndim);
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (shape[dim] <= 1 && strides[dim] < 0) strides[dim] = 0;
  }
  return strides;
}

u64 elements_spanned(const TensorDims& shape, const TensorDims& strides) {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  u64 total = 1;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    u64 reach = 0;
    if (__builtin_mul_overflow(shape[dim] - 1, strides[dim], &reach) || __builtin_add_overflow(total, reach, &total))
      throw Error("its shape and strides reach past the end of memory");
  }
  return total;
}

struct Imported {
  Imported() = default;
  Imported(const Imported&) = delete;
  Imported& operator=(const Imported&) = delete;
  ~Imported() {
    if (tensor != nullptr && tensor->deleter != nullptr) tensor->deleter(tensor);
  }

  DLManagedTensorVersioned* tensor = nullptr;
};

struct Exported {
  DLManagedTensorVersioned managed{};  // NOLINT(*-invalid-enum-default-initialization): it is set in full.
  Memory memory;
  std::vector<i64> shape;
  std::vector<i64> strides;
};

AnyTensor take(const Client& client, DLManagedTensorVersioned* tensor, ir::Scalar wanted) try {
  if (tensor == nullptr) throw Error("the pointer is null");
  if (const DLPackVersion version = tensor->version; version.major != DLPACK_MAJOR_VERSION)
    throw Error(fmt::format("it is of version {}.{}, and kiln reads 1.x", version.major, version.minor));
  const DLTensor& given = tensor->dl_tensor;
  const ir::Scalar scalar = scalar_of(given.dtype);
  if (wanted != ir::Scalar::none && scalar != wanted)
    throw Error(fmt::format("it holds {}, not {}", to_string(ir::Type{scalar}), to_string(ir::Type{wanted})));
  const DeviceProperties& device = client.properties();
  if (!can_reach(place_of(*state_of(client).device), given.device)) {
    throw Error(fmt::format("device \"{}:{}\" cannot reach its memory, which is on device {} of DLDeviceType {}",
                            device.name, device.index, given.device.device_id, i32{given.device.device_type}));
  }
  if (given.ndim < 0 || (given.ndim > 0 && given.shape == nullptr)) throw Error("it has no shape");
  const TensorDims shape = std::span(given.shape, given.ndim);
  const TensorDims strides = strides_of(given, shape);

  const auto owner = std::make_shared<Imported>();
  const char* start = given.data == nullptr ? nullptr : static_cast<const char*>(given.data) + given.byte_offset;
  const bool is_read_only = (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  AnyBuffer buffer = borrow(client, {start, elements_spanned(shape, strides), scalar, is_read_only, owner});
  owner->tensor = tensor;
  return {std::move(buffer), shape, strides};
} catch (const Error& error) {
  throw Error(fmt::format("cannot take a DLPack tensor: {}", error.what()));
}

DLManagedTensorVersioned* share(const Client& client, const AnyTensor& tensor) {
  const Destination on(client);
  const Memory& memory = tensor.buffer.memory;
  const auto refuse = [](std::string_view why) { throw Error(fmt::format("cannot make a DLPack tensor: {}", why)); };
  if (!memory.allocation) refuse(kNullBuffer);
  if (!on.state().owns(*memory.allocation)) refuse(kForeignBuffer);
  if (tensor.shape.size() != tensor.strides.size() || elements_spanned(tensor.shape, tensor.strides) > memory.size) {
    refuse(fmt::format("shape [{}] and strides [{}] do not fit a buffer of {} elements", fmt::join(tensor.shape, ", "),
                       fmt::join(tensor.strides, ", "), memory.size));
  }
  void* const data = pointer_to(tensor.buffer);
  on.wait();

  auto* own = new Exported{.memory = memory,
                           .shape = {tensor.shape.begin(), tensor.shape.end()},
                           .strides = {tensor.strides.begin(), tensor.strides.end()}};
  own->managed = {.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                  .manager_ctx = own,
                  .deleter = [](DLManagedTensorVersioned* self) { delete static_cast<Exported*>(self->manager_ctx); },
                  .flags = memory.allocation->is_read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                  .dl_tensor = {.data = elements_spanned(tensor.shape, tensor.strides) == 0 ? nullptr : data,
                                .device = place_of(*state_of(client).device),
                                .ndim = static_cast<i32>(own->shape.size()),
                                .dtype = type_of({tensor.buffer.scalar}),
                                .shape = own->shape.data(),
                                .strides = own->strides.data(),
                                .byte_offset = 0}};
  return &own->managed;
}

}  // namespace

AnyTensor import_dlpack(const Client& client, DLManagedTensorVersioned* tensor, ir::Scalar wanted) {
  return support::translating_errors([&] { return take(client, tensor, wanted); });
}

DLManagedTensorVersioned* export_dlpack(const Client& client, const AnyTensor& tensor) {
  return support::translating_errors([&] { return share(client, tensor); });
}

}  // namespace kiln::runtime

#endif
