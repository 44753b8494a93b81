// Twelve of the applications in ISPC. Each function does one thread's part of its job.

#define PART uniform int part, uniform int parts
#define BEGIN(n) (uniform int)((uniform int64)(n) * part / parts)
#define END(n) (uniform int)((uniform int64)(n) * (part + 1) / parts)
#define IN const uniform float* uniform
#define INDICES const uniform int* uniform
#define OUT uniform float* uniform

export void ispc_hotspot(PART, OUT out, IN temp, IN power, uniform int cols, uniform int rows) {
    for (uniform int y = BEGIN(rows); y < END(rows); ++y) {
        uniform int row = y * cols, north = max(y - 1, 0) * cols, south = min(y + 1, rows - 1) * cols;
        foreach (x = 0 ... cols) {
            float t = temp[row + x];
            float west = t, east = t;
            if (x > 0) west = temp[row + x - 1];
            if (x < cols - 1) east = temp[row + x + 1];
            float down = temp[south + x] + temp[north + x] - 2.0f * t;
            out[row + x] = t + 0.1f * (power[row + x] + 0.4f * (east + west - 2.0f * t) + 0.3f * down + 0.01f * (80.0f - t));
        }
    }
}

export void ispc_kmeans(PART, uniform int* uniform membership, IN points, IN centres, uniform int n,
                        uniform int features, uniform int clusters) {
    foreach (i = BEGIN(n) ... END(n)) {
        int best = 0;
        float least = 1e30f;
        for (uniform int c = 0; c < clusters; ++c) {
            float distance = 0.0f;
            for (uniform int f = 0; f < features; ++f) {
                float apart = points[i * features + f] - centres[c * features + f];
                distance += apart * apart;
            }
            if (distance < least) {
                least = distance;
                best = c;
            }
        }
        membership[i] = best;
    }
}

export void ispc_srad(PART, OUT out, IN image, INDICES north, INDICES south, INDICES west, INDICES east,
                      uniform float q0, uniform int cols, uniform int n) {
    for (uniform int row = BEGIN(n / cols); row < END(n / cols); ++row) {
        foreach (col = 0 ... cols) {
            float j = image[row * cols + col];
            float dn = image[north[row] * cols + col] - j, ds = image[south[row] * cols + col] - j;
            float dw = image[row * cols + west[col]] - j, de = image[row * cols + east[col]] - j;
            float g2 = (dn * dn + ds * ds + dw * dw + de * de) / (j * j);
            float l = (dn + ds + dw + de) / j;
            float den = 1.0f + 0.25f * l;
            float q = (0.5f * g2 - 0.0625f * l * l) / (den * den);
            out[row * cols + col] = clamp(1.0f / (1.0f + (q - q0) / (q0 * (1.0f + q0))), 0.0f, 1.0f);
        }
    }
}

export void ispc_stencil_3d(PART, OUT out, IN grid, uniform float c0, uniform float c1, uniform int nx, uniform int ny,
                            uniform int nz) {
    foreach (z = 1 + BEGIN(nz - 2) ... 1 + END(nz - 2), y = 1 ... ny - 1, x = 1 ... nx - 1) {
        int i = x + nx * (y + ny * z);
        out[i] = c1 * (grid[i + nx * ny] + grid[i - nx * ny] + grid[i + nx] + grid[i - nx] + grid[i + 1] + grid[i - 1]) -
                 c0 * grid[i];
    }
}

export void ispc_mri_q(PART, OUT real, OUT imaginary, IN x, IN y, IN z, IN k, uniform int n, uniform int samples) {
    foreach (i = BEGIN(n) ... END(n)) {
        float re = 0.0f, im = 0.0f;
        for (uniform int s = 0; s < samples; ++s) {
            float sine, cosine;
            sincos(2 * PI * (k[4 * s] * x[i] + k[4 * s + 1] * y[i] + k[4 * s + 2] * z[i]), &sine, &cosine);
            re += k[4 * s + 3] * cosine;
            im += k[4 * s + 3] * sine;
        }
        real[i] = re;
        imaginary[i] = im;
    }
}

export void ispc_cutcp(PART, OUT lattice, IN atoms, uniform float cutoff2, uniform int side, uniform int count) {
    foreach (i = BEGIN(side * side * side) ... END(side * side * side)) {
        float x = i % side, y = i / side % side, z = i / (side * side), energy = 0.0f;
        for (uniform int a = 0; a < count; ++a) {
            float dx = atoms[4 * a] - x, dy = atoms[4 * a + 1] - y, dz = atoms[4 * a + 2] - z;
            float r2 = dx * dx + dy * dy + dz * dz + 0.1f;
            if (r2 < cutoff2) {
                float s = 1.0f - r2 / cutoff2;
                energy += atoms[4 * a + 3] * rsqrt(r2) * s * s;
            }
        }
        lattice[i] = energy;
    }
}

export void ispc_gemm(PART, OUT c, IN a, IN b, uniform float alpha, uniform float beta, uniform int n) {
    for (uniform int i = BEGIN(n); i < END(n); ++i) {
        foreach (j = 0 ... n) {
            float sum = c[i * n + j] * beta;
            for (uniform int k = 0; k < n; ++k) sum += alpha * a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    }
}

export void ispc_bvh(PART, uniform int* uniform hits, IN points, IN boxes, INDICES children, uniform int n) {
    foreach (i = BEGIN(n) ... END(n)) {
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
}

export void ispc_bilateral(PART, OUT out, IN image, uniform int width, uniform int height, uniform int radius) {
    for (uniform int y = BEGIN(height); y < END(height); ++y) {
        foreach (x = 0 ... width) {
            float centre = image[y * width + x], sum = 0.0f, total = 0.0f;
            uniform bool inside = all(x >= radius && x < width - radius);
            for (uniform int dy = -radius; dy <= radius; ++dy) {
                uniform int row = min(abs(y + dy), 2 * height - 2 - abs(y + dy)) * width;
                for (uniform int dx = -radius; dx <= radius; ++dx) {
                    float other;
                    if (inside) other = image[row + x + dx];
                    else other = image[row + min(abs(x + dx), 2 * width - 2 - abs(x + dx))];
                    float weight = exp(-8.0f * (other - centre) * (other - centre) - 0.125f * (dx * dx + dy * dy));
                    sum += weight * other;
                    total += weight;
                }
            }
            out[y * width + x] = sum / total;
        }
    }
}

export void ispc_nbody_flat(PART, OUT accel, IN bodies, uniform float soften, uniform int n) {
    foreach (i = BEGIN(n) ... END(n)) {
        float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2], ax = 0.0f, ay = 0.0f, az = 0.0f;
        for (uniform int j = 0; j < n; ++j) {
            float dx = bodies[4 * j] - x, dy = bodies[4 * j + 1] - y, dz = bodies[4 * j + 2] - z;
            float inverse = rsqrt(dx * dx + dy * dy + dz * dz + soften);
            float pull = bodies[4 * j + 3] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        accel[3 * i] = ax;
        accel[3 * i + 1] = ay;
        accel[3 * i + 2] = az;
    }
}

export void ispc_lennard_jones(PART, OUT force, IN position, INDICES neighbours, uniform float cutoff2,
                               uniform int count, uniform int n) {
    foreach (i = BEGIN(n) ... END(n)) {
        float x = position[4 * i], y = position[4 * i + 1], z = position[4 * i + 2], fx = 0.0f, fy = 0.0f, fz = 0.0f;
        for (uniform int j = 0; j < count; ++j) {
            int other = 4 * neighbours[j * n + i];
            float dx = x - position[other], dy = y - position[other + 1], dz = z - position[other + 2];
            float r2 = dx * dx + dy * dy + dz * dz + 1.0f;
            if (r2 < cutoff2) {
                float inverse2 = 1.0f / r2;
                float inverse6 = inverse2 * inverse2 * inverse2;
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
}

export void ispc_lower_bound(PART, uniform int* uniform out, const uniform unsigned int* uniform keys,
                             const uniform unsigned int* uniform sorted, uniform int size, uniform int n) {
    foreach (i = BEGIN(n) ... END(n)) {
        unsigned int key = keys[i];
        int low = 0, high = size;
        while (low < high) {
            int middle = (low + high) >> 1;
            if (sorted[middle] < key) low = middle + 1;
            else high = middle;
        }
        out[i] = low;
    }
}
