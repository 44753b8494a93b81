/* kiln's C interface: it loads kernels from .kir files and launches them.
 *
 * A function that gives a kiln_status leaves its results alone unless that is KILN_OK. Threads may share any handle.
 * Handles may be released in any order, and releasing NULL does nothing. */
#ifndef KILN_H
#define KILN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_client kiln_client;
typedef struct kiln_buffer kiln_buffer;
typedef struct kiln_kernel kiln_kernel;
struct DLManagedTensorVersioned;

typedef int32_t kiln_status;
enum {
  KILN_OK = 0,
  KILN_ERROR_ARGUMENT = 1, /* A null pointer, or a size, type or pointer that does not fit. */
  KILN_ERROR_DEVICE = 2,   /* The device is absent, or its driver has failed. */
  KILN_ERROR_MEMORY = 3,   /* The device or the host has none left. */
  KILN_ERROR_LOAD = 4,     /* The kernel cannot be read, or is not valid. */
  KILN_ERROR_LAUNCH = 5    /* The launch was refused, or the kernel failed. */
};

/* What went wrong in this thread's latest failed call, in UTF-8. It lasts until the next one fails. */
const char* kiln_last_error(void);

const char* kiln_version(void);

/* Devices */

/* `text` describes a device that is present, and otherwise says why it is not. Both strings last for the call. */
typedef void (*kiln_device_visitor)(void* context, const char* name, int is_present, const char* text);
kiln_status kiln_list_devices(kiln_device_visitor visit, void* context);

/* `device` is "name" or "name:index". NULL takes KILN_DEVICE, or else the fastest. */
kiln_status kiln_client_open(const char* device, kiln_client** client);
kiln_status kiln_client_sync(kiln_client* client);
void kiln_client_release(kiln_client* client);

/* Buffers. Each `count` is of elements. */

typedef int32_t kiln_type;
enum {
  KILN_BOOL = 1,
  KILN_I8 = 2,
  KILN_I16 = 3,
  KILN_I32 = 4,
  KILN_I64 = 5,
  KILN_U8 = 6,
  KILN_U16 = 7,
  KILN_U32 = 8,
  KILN_U64 = 9,
  KILN_F32 = 10,
  KILN_F64 = 11,
  KILN_F16 = 12,
  KILN_BF16 = 13,
  KILN_E4M3 = 14,
  KILN_E5M2 = 15
};

/* It starts as zeros. */
kiln_status kiln_buffer_create(kiln_client* client, kiln_type type, uint64_t count, kiln_buffer** buffer);

/* Over the caller's memory, which the device must be able to reach, and which must outlast the work that uses it. */
kiln_status kiln_buffer_borrow(kiln_client* client, kiln_type type, void* address, uint64_t count,
                               kiln_buffer** buffer);

/* Takes a DLPack 1.x tensor, and calls its deleter when it is done. After a failure it is still the caller's. */
kiln_status kiln_buffer_from_dlpack(kiln_client* client, struct DLManagedTensorVersioned* tensor, kiln_buffer** buffer);

/* Waits for the client, and shares the memory until the tensor's deleter is called. */
kiln_status kiln_buffer_to_dlpack(const kiln_buffer* buffer, struct DLManagedTensorVersioned** tensor);

/* Both copy the whole buffer, in order with launches, and are done with the host's memory when they return. */
kiln_status kiln_buffer_write(kiln_buffer* buffer, const void* from, uint64_t count);
kiln_status kiln_buffer_read(const kiln_buffer* buffer, void* to, uint64_t count);

void kiln_buffer_release(kiln_buffer* buffer);

/* Kernels. One serves any client. */

kiln_status kiln_kernel_load(const char* path, kiln_kernel** kernel);
kiln_status kiln_kernel_parse(const char* text, size_t bytes, kiln_kernel** kernel);
kiln_status kiln_kernel_cube_dim(const kiln_kernel* kernel, uint32_t xyz[3]);
void kiln_kernel_release(kiln_kernel* kernel);

enum {
  KILN_ARGUMENT_ARRAY = 1,  /* `buffer`, which must be dense. */
  KILN_ARGUMENT_TENSOR = 2, /* `buffer`, with its shape and strides. One that is not from DLPack has rank 1. */
  KILN_ARGUMENT_INT = 3,    /* `i`. A number is converted to its parameter's type, and an integer must fit. */
  KILN_ARGUMENT_UINT = 4,   /* `u`. */
  KILN_ARGUMENT_FLOAT = 5   /* `f`. */
};

typedef struct kiln_argument {
  int32_t kind;
  union {
    const kiln_buffer* buffer;
    int64_t i;
    uint64_t u;
    double f;
  } as;
} kiln_argument;

/* Compiles the kernel unless a cache has it, and enqueues it. Its buffers live until it has run. */
kiln_status kiln_launch(kiln_client* client, const kiln_kernel* kernel, uint32_t cubes_x, uint32_t cubes_y,
                        uint32_t cubes_z, const kiln_argument* arguments, size_t count);

#ifdef __cplusplus
}
#endif

#endif
