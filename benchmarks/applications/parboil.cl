// The kernels of parboil_kernels.cpp.

kernel GROUP(32, 4) void stencil_3d(global float* restrict out, global const float* restrict in, float c0, float c1,
                                    int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x > 0 && y > 0 && x < nx - 1 && y < ny - 1) {
        for (int z = 1; z < nz - 1; ++z) {
            int i = x + nx * (y + ny * z);
            out[i] = c1 * (in[i + nx * ny] + in[i - nx * ny] + in[i + nx] + in[i - nx] + in[i + 1] + in[i - 1]) -
                     c0 * in[i];
        }
    }
}

kernel GROUP(256, 1) void mri_q(global float* restrict real, global float* restrict imag,
                                global const float* restrict x, global const float* restrict y,
                                global const float* restrict z, global const float* restrict k, int n, int samples) {
    int i = get_global_id(0);
    if (i >= n) return;
    float re = 0.0f, im = 0.0f;
    for (int s = 0; s < samples; ++s) {
        float phase = 2 * M_PI_F * (k[4 * s] * x[i] + k[4 * s + 1] * y[i] + k[4 * s + 2] * z[i]);
        re += k[4 * s + 3] * cos(phase);
        im += k[4 * s + 3] * sin(phase);
    }
    real[i] = re;
    imag[i] = im;
}

kernel GROUP(128, 1) void cutcp(global float* restrict lattice, global const float* restrict atoms, float cutoff2,
                                int side, int count) {
    int i = get_global_id(0);
    if (i >= side * side * side) return;
    float x = i % side, y = i / side % side, z = i / (side * side);
    float energy = 0.0f;
    for (int a = 0; a < count; ++a) {
        float dx = atoms[4 * a] - x, dy = atoms[4 * a + 1] - y, dz = atoms[4 * a + 2] - z;
        float r2 = dx * dx + dy * dy + dz * dz + 0.1f;
        if (r2 < cutoff2) {
            float s = 1.0f - r2 / cutoff2;
            energy += atoms[4 * a + 3] * rsqrt(r2) * s * s;
        }
    }
    lattice[i] = energy;
}

kernel GROUP(256, 1) void histo(global uint* restrict bins, global const uint* restrict image, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(bins + image[i]);
}

kernel GROUP(64, 4) void lbm(global float* restrict out, global const float* restrict in,
                             global const uchar* restrict solid, float omega, int nx, int ny) {
    const int dx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, dy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    const int opposite[] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= nx || y >= ny) return;
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
#pragma unroll
    for (int d = 0; d < 9; ++d) {
        f[d] = in[d * nx * ny + (y - dy[d] + ny) % ny * nx + (x - dx[d] + nx) % nx];
        density += f[d];
        ux += f[d] * dx[d];
        uy += f[d] * dy[d];
    }
    int cell = y * nx + x;
    if (solid[cell]) {
#pragma unroll
        for (int d = 0; d < 9; ++d) out[d * nx * ny + cell] = f[opposite[d]];
    } else {
        ux /= density;
        uy /= density;
#pragma unroll
        for (int d = 0; d < 9; ++d) {
            float weight = d == 0 ? 4.0f / 9 : d < 5 ? 1.0f / 9 : 1.0f / 36;
            float u = 3.0f * (ux * dx[d] + uy * dy[d]);
            float balance = weight * density * (1.0f + u + 0.5f * u * u - 1.5f * (ux * ux + uy * uy));
            out[d * nx * ny + cell] = f[d] + omega * (balance - f[d]);
        }
    }
}

kernel GROUP(16, 16) void sad(global uint* restrict out, global const uchar* restrict frame,
                              global const uchar* restrict reference, int width) {
    int u = get_local_id(0), v = get_local_id(1), bx = get_group_id(0), by = get_group_id(1);
    int corner = by * 8 * width + bx * 8;
    uint sum = 0;
    for (int y = 0; y < 8; ++y) {
        for (int x = 0; x < 8; ++x)
            sum += abs((int)frame[corner + y * width + x] - (int)reference[corner + (y + v) * width + x + u]);
    }
    out[(by * (int)get_num_groups(0) + bx) * 256 + v * 16 + u] = sum;
}
