#version 460
layout(local_size_x = 256) in;
layout(binding = 0) restrict buffer Y { float y[]; };
layout(binding = 1) restrict readonly buffer X { float x[]; };
layout(push_constant) uniform Scalars { float a; uint n; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
