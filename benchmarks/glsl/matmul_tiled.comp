#version 460
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) restrict writeonly buffer C { float c[]; };
layout(binding = 1) restrict readonly buffer A { float a[]; };
layout(binding = 2) restrict readonly buffer B { float b[]; };
layout(push_constant) uniform Scalars { uint n; };
shared float ta[16][16];
shared float tb[16][16];

void main() {
  uint lx = gl_LocalInvocationID.x, ly = gl_LocalInvocationID.y;
  uint col = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
  float sum = 0.0;
  for (uint k0 = 0; k0 < n; k0 += 16) {
    ta[ly][lx] = a[row * n + k0 + lx];
    tb[ly][lx] = b[(k0 + ly) * n + col];
    barrier();
    [[unroll]] for (uint k = 0; k < 16; k++) sum += ta[ly][k] * tb[k][lx];
    barrier();
  }
  c[row * n + col] = sum;
}
