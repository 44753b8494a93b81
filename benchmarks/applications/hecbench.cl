// The kernels of hecbench_kernels.cpp.

kernel GROUP(128, 1) void bvh(global uint* restrict hits, global const float* restrict points,
                              global const float* restrict boxes, global const int* restrict children, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float x = points[2 * i], y = points[2 * i + 1];
    int stack[32], top = 1, count = 0;
    stack[0] = 0;
    while (top > 0) {
        int node = stack[--top];
        if (x >= boxes[4 * node] && y >= boxes[4 * node + 1] && x <= boxes[4 * node + 2] && y <= boxes[4 * node + 3]) {
            if (children[2 * node] == 0) {
                ++count;
            } else {
                stack[top++] = children[2 * node];
                stack[top++] = children[2 * node + 1];
            }
        }
    }
    hits[i] = count;
}

kernel GROUP(16, 16) void sepia(global uchar* restrict out, global const uchar* restrict in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) {
        int at = (y * width + x) * 3;
        float r = in[at], g = in[at + 1], b = in[at + 2];
        out[at] = min(0.393f * r + 0.769f * g + 0.189f * b, 255.0f);
        out[at + 1] = min(0.349f * r + 0.686f * g + 0.168f * b, 255.0f);
        out[at + 2] = min(0.272f * r + 0.534f * g + 0.131f * b, 255.0f);
    }
}

kernel GROUP(16, 16) void bilateral(global float* restrict out, global const float* restrict in, int width, int height,
                                    int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float centre = in[y * width + x], sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; ++dy) {
        for (int dx = -radius; dx <= radius; ++dx) {
            int u = x + dx, v = y + dy;
            if (u < 0) u = -u;
            if (v < 0) v = -v;
            if (u > width - 1) u = 2 * width - 2 - u;
            if (v > height - 1) v = 2 * height - 2 - v;
            float other = in[v * width + u];
            float weight = exp(-8.0f * (other - centre) * (other - centre) - 0.125f * (dx * dx + dy * dy));
            sum += weight * other;
            total += weight;
        }
    }
    out[y * width + x] = sum / total;
}

kernel GROUP(256, 1) void nbody_flat(global float* restrict accel, global const float* restrict bodies, float soften,
                                     int n) {
    local float tile[256 * 4];
    int t = get_local_id(0), i = min((int)get_global_id(0), n - 1);
    float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int first = 0; first < n; first += 256) {
        if (first + t < n) {
            for (int c = 0; c < 4; ++c) tile[4 * t + c] = bodies[4 * (first + t) + c];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < min(n - first, 256); ++j) {
            float dx = tile[4 * j] - x, dy = tile[4 * j + 1] - y, dz = tile[4 * j + 2] - z;
            float inverse = rsqrt(dx * dx + dy * dy + dz * dz + soften);
            float pull = tile[4 * j + 3] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_global_id(0) < n) {
        accel[3 * i] = ax;
        accel[3 * i + 1] = ay;
        accel[3 * i + 2] = az;
    }
}

kernel GROUP(256, 1) void divergence(global double* restrict total, global const double* restrict p,
                                     global const double* restrict q, int n) {
    double sum = 0.0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += p[i] * log(p[i] / q[i]);
    ATOMIC_ADD(double, ulong, atom_cmpxchg, total, sum);
}

kernel GROUP(128, 1) void lennard_jones(global float* restrict force, global const float4* restrict position,
                                        global const int* restrict neighbours, float cutoff2, int count, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float4 own = position[i];
    float fx = 0.0f, fy = 0.0f, fz = 0.0f;
    for (int j = 0; j < count; ++j) {
        float4 other = position[neighbours[j * n + i]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        float r2 = dx * dx + dy * dy + dz * dz + 1.0f;
        if (r2 < cutoff2) {
            float inverse2 = 1.0f / r2, inverse6 = inverse2 * inverse2 * inverse2;
            float strength = inverse2 * inverse6 * (1.5f * inverse6 - 2.0f);
            fx += dx * strength;
            fy += dy * strength;
            fz += dz * strength;
        }
    }
    force[3 * i] = fx;
    force[3 * i + 1] = fy;
    force[3 * i + 2] = fz;
}
