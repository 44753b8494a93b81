#include <kiln/ir/text.hpp>

#include <algorithm>
#include <numeric>

#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

TEST(Sort, SortsKeysOfAnyNumber) {
  for (const u64 size : {0, 1, 2, 61, 4096, 9001}) {
    std::vector<u32> keys = random_values<u32>(size);
    const Buffer<u32> buffer = client().upload(keys);
    sort(client(), buffer);
    std::ranges::sort(keys);
    EXPECT_EQ(client().download(buffer), keys) << size;
  }
}

// The values are the keys' first places, which shows the order of equal keys.
template <class Key>
void expect_stable_sort(const std::vector<Key>& keys, Order order) {
  std::vector<u32> places(keys.size());
  std::iota(places.begin(), places.end(), 0);
  const Buffer<Key> sorted = client().upload(keys);
  const Buffer<u32> values = client().upload(places);
  sort(client(), sorted, values, order);
  const auto less = [](long double a, long double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  std::ranges::stable_sort(places, [&](u32 a, u32 b) {
    return order == Order::ascending ? less(keys[a], keys[b]) : less(keys[b], keys[a]);
  });
  EXPECT_EQ(client().download(values), places);
  const std::vector<Key> found = client().download(sorted);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    ASSERT_EQ(std::bit_cast<detail::BitsOf<Key>>(found[i]), std::bit_cast<detail::BitsOf<Key>>(keys[places[i]])) << i;
  }
}

template <class Key>
std::vector<Key> floats_with_special_ones(u64 size) {
  std::vector<Key> keys = random_values<Key>(size);
  const std::array special{0.F, -0.F, kNan, -kNan, kInfinity, -kInfinity, 0.5F};
  for (u64 i = 0; i < size; i += 5) keys[i] = special[i % special.size()];
  return keys;
}

TEST(Sort, IsStableForBytes) { expect_stable_sort(random_values<i8>(20'011), Order::ascending); }

TEST(Sort, OrdersSignedKeysOf64Bits) { expect_stable_sort(random_values<i64>(1009), Order::ascending); }

TEST(Sort, TakesZerosAsEqualAndNanAsGreatest) {
  expect_stable_sort(floats_with_special_ones<f32>(1009), Order::ascending);
  expect_stable_sort(floats_with_special_ones<f32>(1009), Order::descending);
  expect_stable_sort(floats_with_special_ones<bf16>(307), Order::ascending);
}

TEST(Sort, NeedsLittleMoreThanOneCopy) {
  const Client fresh = open_test_client();
  const Buffer<u8> keys = fresh.upload(random_values<u8>(1 << 18));
  const u64 before = fresh.statistics().peak_bytes;
  sort(fresh, keys);
  EXPECT_LE(fresh.statistics().peak_bytes - before, keys.size() * 11 / 10);
}

template <class T>
void expect_tiles_to_fit() {
  const Client host = Client::open("interp");
  const Buffer<T> data = host.empty<T>(1);
  const detail::MoveArgument<T> move{data, data};
  detail::DeviceModel gpu(host);
  gpu.is_cpu = false;
  for (const auto [plane, kib] : {std::array{16U, 32U}, {32U, 16U}, {32U, 32U}, {32U, 48U}, {64U, 32U}, {64U, 48U}}) {
    gpu.plane = plane;
    gpu.shared_bytes = kib << 10;
    for (const auto& values : {std::optional(move), {}}) {
      const detail::SortTile tile = detail::SortPlan(gpu, 1, sizeof(T), values ? sizeof(T) : 0).tile.value();
      const std::string text = Kernel{"move", detail::move_by_tiles<T, T>}.kir({tile.units()}, {0, 0, 1}, tile,
                                                                               host.empty<u32>(1), move, values);
      u64 bytes = 0;  // Vulkan and WebGPU reuse none.
      const ir::Function function = ir::parse(text, "move");
      for (const ir::Resource& array : function.resources)
        bytes += array.space == ir::Space::shared ? array.bytes() : 0;
      EXPECT_LE(bytes, gpu.shared_bytes) << plane;
    }
  }
}

TEST(Sort, FitsTheSharedMemoryOfUsualGpus) {
  expect_tiles_to_fit<u32>();
  expect_tiles_to_fit<u64>();
}

TEST(Sort, RefusesBadCalls) {
  const Buffer<i8> keys = client().upload<i8>({3, 2, 1});
  const Buffer<u32> words = client().upload<u32>({3, 2, 1});
  EXPECT_EQ(error_of([&] { sort(client(), keys, words.slice(0, 2)); }),
            "sort(keys [3], values [2]): values must have the shape [3]");
  EXPECT_THAT(error_of([&] { sort(client(), words, words); }), HasSubstr("values overlaps keys"));
  EXPECT_THAT(error_of([&] { sort(client(), keys, open_test_client().zeros<u32>(3)); }), HasSubstr("another client"));
  EXPECT_EQ(client().download(keys), (std::vector<i8>{3, 2, 1}));
}

}  // namespace
}  // namespace kiln::library::test
