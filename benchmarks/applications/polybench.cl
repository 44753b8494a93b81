// The kernels of polybench_kernels.cpp.

kernel GROUP(256, 1) void gesummv(global float* restrict y, global float* restrict tmp, global const float* restrict a,
                                  global const float* restrict b, global const float* restrict x, float alpha,
                                  float beta, int n) {
    int i = get_global_id(0);
    if (i < n) {
        tmp[i] = 0.0f;
        y[i] = 0.0f;
        for (int j = 0; j < n; ++j) {
            tmp[i] += a[i * n + j] * x[j];
            y[i] += b[i * n + j] * x[j];
        }
        y[i] = alpha * tmp[i] + beta * y[i];
    }
}

kernel GROUP(32, 8) void gemm(global float* restrict c, global const float* restrict a, global const float* restrict b,
                              float alpha, float beta, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] *= beta;
        for (int k = 0; k < n; ++k) c[i * n + j] += alpha * a[i * n + k] * b[k * n + j];
    }
}

kernel GROUP(32, 8) void syrk(global float* restrict c, global const float* restrict a, float alpha, float beta, int n,
                              int m) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < n) {
        c[i * n + j] *= beta;
        for (int k = 0; k < m; ++k) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
    }
}

kernel GROUP(32, 8) void fdtd_2d(global float* restrict hz, global const float* restrict ex,
                                 global const float* restrict ey, int nx, int ny) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < nx - 1 && j < ny - 1)
        hz[i * ny + j] -= 0.7f * (ex[i * ny + j + 1] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j]);
}

kernel GROUP(256, 1) void bicg(global float* restrict s, global const float* restrict a, global const float* restrict r,
                               int rows, int cols) {
    int j = get_global_id(0);
    if (j < cols) {
        s[j] = 0.0f;
        for (int i = 0; i < rows; ++i) s[j] += r[i] * a[i * cols + j];
    }
}

kernel GROUP(256, 1) void correlation(global float* restrict mean, global float* restrict deviation,
                                      global const float* restrict data, int rows, int cols) {
    int j = get_global_id(0);
    if (j < cols) {
        mean[j] = 0.0f;
        for (int i = 0; i < rows; ++i) mean[j] += data[i * cols + j];
        mean[j] /= rows;
        deviation[j] = 0.0f;
        for (int i = 0; i < rows; ++i) deviation[j] += (data[i * cols + j] - mean[j]) * (data[i * cols + j] - mean[j]);
        deviation[j] = sqrt(deviation[j] / rows);
        if (deviation[j] <= 0.005f) deviation[j] = 1.0f;
    }
}
