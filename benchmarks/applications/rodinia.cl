// The kernels of rodinia_kernels.cpp.

kernel GROUP(16, 16) void hotspot(global float* restrict out, global const float* restrict temp,
                                  global const float* restrict power, int cols, int rows) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    int west = x == 0 ? x : x - 1, east = x == cols - 1 ? x : x + 1;
    int north = y == 0 ? y : y - 1, south = y == rows - 1 ? y : y + 1;
    float t = temp[y * cols + x];
    float across = temp[y * cols + east] + temp[y * cols + west] - 2.0f * t;
    float down = temp[south * cols + x] + temp[north * cols + x] - 2.0f * t;
    out[y * cols + x] = t + 0.1f * (power[y * cols + x] + 0.4f * across + 0.3f * down + 0.01f * (80.0f - t));
}

kernel GROUP(256, 1) void kmeans(global uint* restrict membership, global const float* restrict points,
                                 global const float* restrict centres, int n, int features, int clusters) {
    int i = get_global_id(0);
    if (i < n) {
        int best = 0;
        float least = 1e30f;
        for (int c = 0; c < clusters; ++c) {
            float distance = 0.0f;
            for (int f = 0; f < features; ++f) {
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

kernel GROUP(256, 1) void pathfinder(global int* restrict out, global const int* restrict first,
                                     global const int* restrict wall, int cols, int steps) {
    local int previous[256], result[256];
    int t = get_local_id(0);
    int x = (256 - 2 * steps) * (int)get_group_id(0) - steps + t;
    bool valid = x >= 0 && x < cols;
    int west = x > 0 && t > 0 ? t - 1 : t, east = x < cols - 1 && t < 255 ? t + 1 : t;
    if (valid) previous[t] = first[x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < steps; ++step) {
        bool computes = valid && t > step && t < 255 - step;
        if (computes) result[t] = min(min(previous[west], previous[t]), previous[east]) + wall[cols * step + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (computes) previous[t] = result[t];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (valid && t >= steps && t < 256 - steps) out[x] = previous[t];
}

kernel GROUP(16, 1) void needleman_wunsch(global int* restrict scores, global const int* restrict similarity,
                                          global const int* restrict borders, int penalty) {
    local int score[17 * 17], match[16 * 16];
    int t = get_local_id(0), tile = get_group_id(0);
    if (t == 0) score[0] = borders[tile * 33];
    score[t + 1] = borders[tile * 33 + 1 + t];
    score[(t + 1) * 17] = borders[tile * 33 + 17 + t];
    for (int row = 0; row < 16; ++row) match[row * 16 + t] = similarity[tile * 256 + row * 16 + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int diagonal = 0; diagonal < 31; ++diagonal) {
        int x = t + 1, y = diagonal - t + 1;
        if (y >= 1 && y <= 16) {
            int matched = score[(y - 1) * 17 + x - 1] + match[(y - 1) * 16 + x - 1];
            score[y * 17 + x] = max(matched, max(score[y * 17 + x - 1], score[(y - 1) * 17 + x]) - penalty);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int row = 0; row < 16; ++row) scores[tile * 256 + row * 16 + t] = score[(row + 1) * 17 + t + 1];
}

kernel GROUP(256, 1) void bfs(global uchar* restrict reached, global uint* restrict cost,
                              global const uchar* restrict frontier, global const uchar* restrict visited,
                              global const int* restrict start, global const int* restrict edges, uint level, int n) {
    int node = get_global_id(0);
    if (node < n && frontier[node]) {
        for (int edge = start[node]; edge < start[node + 1]; ++edge) {
            int other = edges[edge];
            if (!visited[other]) {
                cost[other] = level + 1;
                reached[other] = 1;
            }
        }
    }
}

kernel GROUP(256, 1) void srad(global float* restrict out, global const float* restrict image,
                               global const int* restrict north, global const int* restrict south,
                               global const int* restrict west, global const int* restrict east, float q0, int cols,
                               int n) {
    int i = get_global_id(0);
    if (i < n) {
        int row = i / cols, col = i % cols;
        float j = image[i];
        float dn = image[north[row] * cols + col] - j, ds = image[south[row] * cols + col] - j;
        float dw = image[row * cols + west[col]] - j, de = image[row * cols + east[col]] - j;
        float g2 = (dn * dn + ds * ds + dw * dw + de * de) / (j * j);
        float l = (dn + ds + dw + de) / j;
        float den = 1.0f + 0.25f * l;
        float q = (0.5f * g2 - 0.0625f * l * l) / (den * den);
        out[i] = clamp(1.0f / (1.0f + (q - q0) / (q0 * (1.0f + q0))), 0.0f, 1.0f);
    }
}
