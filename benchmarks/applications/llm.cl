// The kernels of llm_kernels.cpp.

kernel GROUP(256, 1) void encoder(global float* restrict out, global const int* restrict tokens,
                                  global const float* restrict of_token, global const float* restrict of_position,
                                  int batch, int length, int channels) {
    int i = get_global_id(0);
    if (i < batch * length * channels) {
        int bt = i / channels, b = bt / length, t = bt % length, c = i % channels;
        out[b * length * channels + t * channels + c] =
            of_token[tokens[b * length + t] * channels + c] + of_position[t * channels + c];
    }
}

kernel GROUP(128, 1) void layer_norm_rows(global float* restrict out, global const float* restrict in,
                                          global const float* restrict gain, global const float* restrict bias,
                                          int rows, int channels) {
    int row = get_global_id(0);
    if (row < rows) {
        float mean = 0.0f, variance = 0.0f;
        for (int c = 0; c < channels; ++c) mean += in[row * channels + c];
        mean /= channels;
        for (int c = 0; c < channels; ++c) {
            float shifted = in[row * channels + c] - mean;
            variance += shifted * shifted;
        }
        float scale = rsqrt(variance / channels + 1e-5f);
        for (int c = 0; c < channels; ++c)
            out[row * channels + c] = scale * (in[row * channels + c] - mean) * gain[c] + bias[c];
    }
}

kernel GROUP(128, 1) void softmax_planes(global float* restrict out, global const float* restrict in, int rows,
                                         int width) {
    int lane = get_sub_group_local_id(), lanes = get_sub_group_size(), planes = get_num_sub_groups();
    for (int row = get_group_id(0) * planes + get_sub_group_id(); row < rows; row += get_num_groups(0) * planes) {
        float top = -1e30f, sum = 0.0f;
        for (int i = lane; i < width; i += lanes) top = max(top, in[row * width + i]);
        top = sub_group_reduce_max(top);
        for (int i = lane; i < width; i += lanes) {
            out[row * width + i] = exp(in[row * width + i] - top);
            sum += out[row * width + i];
        }
        sum = sub_group_reduce_add(sum);
        for (int i = lane; i < width; i += lanes) out[row * width + i] /= sum;
    }
}

kernel GROUP(256, 1) void rms_norm(global float* restrict out, global const float* restrict in,
                                   global const float* restrict gain, int width) {
    local float tree[256];
    int t = get_local_id(0), first = get_group_id(0) * width;
    float squares = 0.0f;
    for (int i = t; i < width; i += 256) squares += in[first + i] * in[first + i];
    GROUP_SUM(tree, squares);
    float scale = rsqrt(tree[0] / width + 1e-5f);
    for (int i = t; i < width; i += 256) out[first + i] = in[first + i] * scale * gain[i];
}

kernel GROUP(128, 1) void matvec_int8(global float* restrict out, global const int* restrict weights,
                                      global const int* restrict x, global const float* restrict scales, int rows,
                                      int words) {
    int lane = get_sub_group_local_id(), lanes = get_sub_group_size(), planes = get_num_sub_groups();
    for (int row = get_group_id(0) * planes + get_sub_group_id(); row < rows; row += get_num_groups(0) * planes) {
        int sum = 0;
        for (int i = lane; i < words; i += lanes) {
            int4 products = convert_int4(as_char4(weights[row * words + i])) * convert_int4(as_char4(x[i]));
            sum += products.x + products.y + products.z + products.w;
        }
        int total = sub_group_reduce_add(sum);
        if (lane == 0) out[row] = total * scales[row];
    }
}

kernel GROUP(256, 1) void adamw(global float* restrict weights, global float* restrict m, global float* restrict v,
                                global const float* restrict gradients, float rate, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float g = gradients[i];
        m[i] = 0.9f * m[i] + 0.1f * g;
        v[i] = 0.999f * v[i] + 0.001f * g * g;
        weights[i] -= rate * (m[i] / (sqrt(v[i]) + 1e-8f) + 0.01f * weights[i]);
    }
}
