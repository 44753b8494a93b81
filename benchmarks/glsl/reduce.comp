#version 460
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 256) in;
layout(binding = 0) restrict writeonly buffer Partial { float partial_sums[]; };
layout(binding = 1) restrict readonly buffer X { float x[]; };
shared float tree[256];

void main() {
  uint l = gl_LocalInvocationID.x;
  tree[l] = x[gl_GlobalInvocationID.x];
  barrier();
  [[unroll]] for (uint s = 128; s > 0; s >>= 1) {
    if (l < s) tree[l] += tree[l + s];
    barrier();
  }
  if (l == 0) partial_sums[gl_WorkGroupID.x] = tree[0];
}
