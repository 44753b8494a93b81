#include <fmt/format.h>

#include "bindings/c/handles.hpp"

namespace kiln::c {
namespace {

ir::Scalar scalar_of(kiln_type type) {
  using enum ir::Scalar;
  constexpr std::array kScalars{boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f16, bf16, e4m3, e5m2};
  if (type < KILN_BOOL || type > KILN_E5M2) throw BadArgument(fmt::format("{} is not a kiln_type", type));
  return kScalars[type - KILN_BOOL];
}

kiln_buffer* flat(const Client& client, const runtime::AnyBuffer& buffer) {
  return new kiln_buffer{client, {buffer, {buffer.memory.size}, {1}}};
}

}  // namespace

const runtime::AnyBuffer& dense(const kiln_buffer& buffer) {
  if (!detail::is_dense(buffer.tensor.shape, buffer.tensor.strides))
    throw BadArgument("the buffer is a tensor that is not dense and row-major, so only a tensor parameter can take it");
  return buffer.tensor.buffer;
}

}  // namespace kiln::c

using namespace kiln::c;  // NOLINT(*-using-namespace)
namespace runtime = kiln::runtime;

kiln_status kiln_buffer_create(kiln_client* client, kiln_type type, uint64_t count, kiln_buffer** buffer) {
  return attempt(KILN_ERROR_ARGUMENT, [&] {
    const kiln::Client& on = required(client, "client")->client;
    required(buffer, "buffer");
    *buffer = flat(on, runtime::allocate(on, count, scalar_of(type), true));
  });
}

kiln_status kiln_buffer_borrow(kiln_client* client, kiln_type type, void* address, uint64_t count,
                               kiln_buffer** buffer) {
  return attempt(KILN_ERROR_ARGUMENT, [&] {
    const kiln::Client& on = required(client, "client")->client;
    required(buffer, "buffer");
    *buffer = flat(on, runtime::borrow(on, {address, count, scalar_of(type)}));
  });
}

kiln_status kiln_buffer_from_dlpack(kiln_client* client, DLManagedTensorVersioned* tensor, kiln_buffer** buffer) {
  return attempt(KILN_ERROR_ARGUMENT, [&] {
    const kiln::Client& on = required(client, "client")->client;
    required(buffer, "buffer");
    *buffer = new kiln_buffer{on, runtime::import_dlpack(on, tensor, kiln::ir::Scalar::none)};
  });
}

kiln_status kiln_buffer_to_dlpack(const kiln_buffer* buffer, DLManagedTensorVersioned** tensor) {
  return attempt(KILN_ERROR_ARGUMENT, [&] {
    required(buffer, "buffer");
    required(tensor, "tensor");
    *tensor = runtime::export_dlpack(buffer->client, buffer->tensor);
  });
}

kiln_status kiln_buffer_write(kiln_buffer* buffer, const void* from, uint64_t count) {
  return attempt(KILN_ERROR_ARGUMENT, [&] {
    const runtime::AnyBuffer& to = dense(*required(buffer, "buffer"));
    runtime::copy_in(buffer->client, count == 0 ? from : required(from, "from"), count, to);
  });
}

kiln_status kiln_buffer_read(const kiln_buffer* buffer, void* to, uint64_t count) {
  return attempt(KILN_ERROR_ARGUMENT, [&] {
    const runtime::AnyBuffer& from = dense(*required(buffer, "buffer"));
    runtime::download(buffer->client, from, count == 0 ? to : required(to, "to"), count);
  });
}

void kiln_buffer_release(kiln_buffer* buffer) { delete buffer; }
