// The kernels of database_kernels.cpp.

kernel GROUP(256, 1) void group_by(global float* restrict sums, global uint* restrict counts,
                                   global const int* restrict keys, global const float* restrict values, int n) {
    int i = get_global_id(0);
    if (i < n) {
        ATOMIC_ADD(float, uint, atomic_cmpxchg, sums + keys[i], values[i]);
        atomic_inc(counts + keys[i]);
    }
}

kernel GROUP(256, 1) void hash_probe(global uint* restrict out, global const uint* restrict keys,
                                     global const uint* restrict table_keys, global const uint* restrict table_values,
                                     uint slots, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    uint key = keys[i], slot = key * 2654435761u % slots, found = 0;
    while (table_keys[slot] != 0) {
        if (table_keys[slot] == key) {
            found = table_values[slot];
            break;
        }
        slot = (slot + 1) % slots;
    }
    out[i] = found;
}

kernel GROUP(256, 1) void filter(global uint* restrict rows, global uint* restrict count,
                                 global const float* restrict values, float limit, uint ring_mask, int n) {
    int i = get_global_id(0);
    if (i < n && values[i] < limit) rows[atomic_inc(count) & ring_mask] = i;
}

kernel GROUP(256, 1) void revenue(global float* restrict total, global const uint* restrict date,
                                  global const float* restrict discount, global const float* restrict quantity,
                                  global const float* restrict price, int n) {
    local float tree[256];
    float sum = 0.0f;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        if (date[i] >= 365 && date[i] < 730 && discount[i] >= 0.05f && discount[i] <= 0.07f && quantity[i] < 24.0f)
            sum += price[i] * discount[i];
    }
    GROUP_SUM(tree, sum);
    if (get_local_id(0) == 0) ATOMIC_ADD(float, uint, atomic_cmpxchg, total, tree[0]);
}

kernel GROUP(256, 1) void lower_bound(global uint* restrict out, global const uint* restrict keys,
                                      global const uint* restrict sorted, int size, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < keys[i]) low = middle + 1;
        else high = middle;
    }
    out[i] = low;
}

kernel GROUP(256, 1) void string_hash(global uint* restrict out, global const int* restrict offsets,
                                      global const uchar* restrict text, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    uint hash = 2166136261u;
    for (int at = offsets[i]; at < offsets[i + 1]; ++at) hash = (hash ^ text[at]) * 16777619u;
    out[i] = hash;
}
