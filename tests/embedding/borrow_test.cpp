// Other people's memory. `Pointers` is for devices that have them, and `Host` for those that use the host's.
#include <dlpack/dlpack.h>
#include <sys/mman.h>

#include <random>

#include "tests/embedding/support.hpp"

namespace kiln {
namespace {

// A second client plays the library that owns the memory.
class Pointers : public ::testing::Test {
 protected:
  Client owner_ = Client::open();
  Client client_ = Client::open();
  Buffer<u32> theirs_ = owner_.upload<u32>({0, 1, 2, 3, 4, 5, 6, 7});
};

TEST_F(Pointers, AreUsedInPlaceAndTheirOwnerKeptUntilTheWorkIsDone) {
  owner_.sync();
  const Stream stream(client_);
  std::weak_ptr<int> watched;
  {
    const auto token = std::make_shared<int>();
    watched = token;
    const Buffer<u32> borrowed = client_.borrow(theirs_.data() + 1, 3, token);
    EXPECT_EQ(watched.use_count(), 2);
    kStep.launch(stream, {1}, {8}, borrowed, borrowed, 10);
  }
  client_.sync();
  EXPECT_TRUE(watched.expired());
  EXPECT_THAT(owner_.download(theirs_), ElementsAre(0, 11, 21, 31, 4, 5, 6, 7));
}

TEST_F(Pointers, MayHaveAnOwnerThatHoldsTheirStream) {
  owner_.sync();
  std::weak_ptr<Stream> watched;
  {
    const auto stream = std::make_shared<Stream>(client_);
    watched = stream;
    const Buffer<u32> borrowed = client_.borrow(theirs_.data(), 1, stream);
    for (int launch = 0; launch < 1000; ++launch) kStep.launch(*stream, {1}, {1}, borrowed, borrowed, 1);
  }
  client_.sync();
  EXPECT_TRUE(watched.expired());
  EXPECT_EQ(owner_.download(theirs_)[0], 1000);
}

TEST_F(Pointers, MayOverlapOrBeMisalignedUnknownToEachOther) {
  owner_.sync();
  const Kernel kernel{"twice", [](Array<Line<u32>> a, Array<const u32> b) {
                        a[0] = a[0] + b[0];
                        a[0] = a[0] + b[0];
                      }};
  kernel.launch(client_, {1}, {1}, lines(client_.borrow(theirs_.data() + 1, 4), 4),
                client_.borrow(theirs_.data() + 2, 1));
  client_.sync();
  EXPECT_THAT(owner_.download(theirs_), ElementsAre(0, 7, 8, 9, 10, 5, 6, 7));
}

TEST_F(Pointers, ToConstAreNeverWritten) {
  const Buffer<u32> fixed = client_.borrow(static_cast<const u32*>(theirs_.data()), 2);
  const Buffer<u32> out = client_.zeros<u32>(2);
  EXPECT_THAT(error_of([&] { kStep.launch(client_, {1}, {2}, fixed, out, 1); }),
              AllOf(HasSubstr("argument 1"), HasSubstr("read-only")));
  EXPECT_THAT(error_of([&] { client_.copy(out, fixed); }), HasSubstr("read-only"));
  owner_.sync();
  kStep.launch(client_, {1}, {2}, out, fixed, 1);
  EXPECT_THAT(client_.download(out), ElementsAre(1, 2));
}

TEST_F(Pointers, ThatCannotWorkAreRefused) {
  const auto refusal = [&](u32* address, u64 size) { return error_of([&] { (void)client_.borrow(address, size); }); };
  EXPECT_THAT(refusal(nullptr, 1), HasSubstr("null"));
  EXPECT_THAT(refusal(std::bit_cast<u32*>(std::bit_cast<u64>(theirs_.data()) + 1), 1), HasSubstr("not aligned"));
  EXPECT_THAT(refusal(theirs_.data(), u64{1} << 62), HasSubstr("past the end of memory"));
  EXPECT_EQ(refusal(nullptr, 0), "no error");
  u32 on_stack = 0;
  EXPECT_THAT(refusal(&on_stack, 1), HasSubstr(is_on_host() ? "no error" : "cannot reach"));
}

void scale_matrix(Tensor<u32> matrix) {
  const Val<u32> at = unit_pos_y() * matrix.stride(0) + unit_pos_x() * matrix.stride(1);
  matrix[at] = matrix[at] * 10 + unit_pos_y();
}

TEST_F(Pointers, GoOutAndComeBackAsDlpackWithTheirStrides) {
  DLManagedTensorVersioned* shared = to_dlpack(owner_, TensorHandle{theirs_.slice(1, 8), {2, 3}, {1, 2}});
  const DLTensor& seen = shared->dl_tensor;
  EXPECT_EQ(shared->version.major, 1);
  EXPECT_EQ(seen.data, theirs_.data() + 1);
  EXPECT_EQ(seen.device.device_type, is_on_host() ? kDLCPU : device_name() == "cuda" ? kDLCUDA : kDLROCM);
  EXPECT_THAT((std::array<i64, 6>{seen.dtype.code, seen.dtype.bits, seen.shape[0], seen.shape[1], seen.strides[0],
                                  seen.strides[1]}),
              ElementsAre(kDLUInt, 32, 2, 3, 1, 2));
  Kernel{"scale", scale_matrix}.launch(client_, {1}, {3, 2}, from_dlpack<u32>(client_, shared));
  client_.sync();
  EXPECT_THAT(owner_.download(theirs_), ElementsAre(0, 10, 21, 30, 41, 50, 61, 7));
  theirs_ = {};
  EXPECT_EQ(owner_.statistics().used_bytes, 0) << "the deleter was called";
}

TEST(Dlpack, ThatCannotWorkIsRefusedAndLeftToTheCaller) {
  const Client client = Client::open("interp");
  std::array<f32, 6> data{0, 1, 2, 3, 4, 5};
  std::array<i64, 2> shape{2, 2};
  int deletions = 0;
  const DLManagedTensorVersioned good{
      .version = {1, 0},
      .manager_ctx = &deletions,
      .deleter = [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      .dl_tensor = {data.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, 2 * sizeof(f32)}};
  const auto refusal = [&](const std::function<void(DLManagedTensorVersioned&)>& spoil) {
    DLManagedTensorVersioned tensor = good;
    spoil(tensor);
    return error_of([&] { (void)from_dlpack<f32>(client, &tensor); });
  };
  std::array<i64, 2> backwards{-2, 1};
  std::array<i64, 2> huge{INT64_MAX, INT64_MAX};
  EXPECT_THAT(refusal([](auto& tensor) { tensor.version.major = 2; }), HasSubstr("version 2.0"));
  EXPECT_THAT(refusal([](auto& tensor) { tensor.dl_tensor.dtype.bits = 64; }), HasSubstr("holds f64, not f32"));
  EXPECT_THAT(refusal([](auto& tensor) { tensor.dl_tensor.dtype.code = kDLComplex; }), HasSubstr("no type for code 5"));
  EXPECT_THAT(refusal([](auto& tensor) { tensor.dl_tensor.device.device_type = kDLCUDA; }), HasSubstr("cannot reach"));
  EXPECT_THAT(refusal([](auto& tensor) { tensor.dl_tensor.ndim = -1; }), HasSubstr("no shape"));
  EXPECT_THAT(refusal([&](auto& tensor) { tensor.dl_tensor.strides = backwards.data(); }), HasSubstr("negative"));
  EXPECT_THAT(refusal([&](auto& tensor) { tensor.dl_tensor.strides = huge.data(); }), HasSubstr("end of memory"));
  EXPECT_EQ(deletions, 0);

  DLManagedTensorVersioned tensor = good;
  EXPECT_THAT(client.download(from_dlpack<f32>(client, &tensor).buffer), ElementsAre(2, 3, 4, 5));
  EXPECT_EQ(deletions, 1);
}

std::shared_ptr<u8> map_bytes(u64 bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  EXPECT_NE(start, MAP_FAILED);
  return {static_cast<u8*>(start), [bytes](u8* own) { munmap(own, bytes); }};
}

TEST(Host, MemoryIsNotTouchedPastItsEnds) {
  constexpr u64 kPage = 1 << 16;
  const std::shared_ptr<u8> pages = map_bytes(3 * kPage);
  mprotect(pages.get(), kPage, PROT_NONE);
  mprotect(pages.get() + (2 * kPage), kPage, PROT_NONE);
  const Kernel kernel{"edges", [](Array<u32> out, Array<u8> bytes, Array<const u32> words) {
                        const Val<u32> i = absolute_pos();
                        out[i] = cast<u32>(bytes[i] + bytes[i * 2] + bytes[i * i]) + words[i - 1] + words[i * 3];
                        bytes[i * 5 + 1] = 0;
                      }};
  const Client client = Client::open();
  const Buffer<u32> out = client.empty<u32>(64);
  kernel.launch(client, {1}, {64}, out, client.borrow(pages.get() + (2 * kPage) - 7, 7),
                client.borrow(reinterpret_cast<u32*>(pages.get() + kPage), 5));
  kernel.launch(client, {1}, {64}, out, client.borrow(pages.get() + kPage, 7),
                client.borrow(reinterpret_cast<u32*>(pages.get() + (2 * kPage)) - 5, 5));
  EXPECT_THAT(client.download(out), Each(0));
}

// Only the pages that it touches are ever there.
TEST(Host, MemoryIsIndexedPastFourGibibytes) {
  constexpr u64 kBytes = (u64{5} << 30) + 3;
  const std::shared_ptr<u8> memory = map_bytes(kBytes);
  const Kernel kernel{"far", [](Array<u8> bytes, Array<u32> words, Val<u64> first) {
                        const Val<u64> at = first + absolute_pos<u64>();
                        bytes[at] = cast<u8>(at % 251);
                        if_(unit_pos() == 0, [&] { words[(u32{1} << 30) + 100] = 0x01010101; });
                      }};
  const Client client = Client::open();
  for (const u64 first : {(u64{1} << 32) - 10, kBytes - 20}) {
    kernel.launch(client, {1}, {64}, client.borrow(memory.get(), kBytes),
                  client.borrow(reinterpret_cast<u32*>(memory.get()), kBytes / 4), first);
    for (u64 at = first; at < first + 20; ++at) EXPECT_EQ(memory.get()[at], at % 251);
  }
  EXPECT_EQ(memory.get()[(u64{1} << 32) + 400], 1);
  EXPECT_THAT(std::vector(memory.get(), memory.get() + 512), Each(0)) << "nothing has wrapped";
}

TEST(Buffers, AreKnownToOverlapHoweverManyThereAre) {
  const Buffer<u8> whole = Client::open("interp").empty<u8>(1 << 20);
  std::mt19937 random(1);
  for (const u32 count : {2, 12, 13, 64, 65, 500}) {
    runtime::Request request("many", {}, {1}, {});
    std::vector<Buffer<u8>> parts;
    for (u32 index = 0; index < count; ++index) {
      const u64 start = random() % (count * 1000);
      parts.push_back(whole.slice(start / 100 * 100, (start / 100 * 100) + (random() % 10 * 100)));
      KernelLauncher(request, index + 1).add_buffer(parts.back());
    }
    const Specialisation found = runtime::specialise(request);
    for (u32 index = 0; index < count; ++index) {
      const auto meets = [&](const Buffer<u8>& other) {
        return &other != &parts[index] && other.overlap_offset(parts[index]);
      };
      EXPECT_EQ(found.buffers[index].exclusive, std::ranges::none_of(parts, meets)) << index << " of " << count;
    }
  }
}

TEST(Host, TakesHundredsOfBuffers) {
  const Client client = Client::open();
  const Buffer<u32> whole = client.zeros<u32>(200 * 4);
  std::vector<Buffer<u32>> parts;
  for (u32 part = 0; part < 200; ++part) parts.push_back(whole.slice(4 * part, (4 * part) + 4));
  const Kernel chain{"chain", [](std::vector<Array<u32>> all) {
                       for (std::size_t index = 1; index < all.size(); ++index)
                         all[index][unit_pos()] = all[index - 1][unit_pos()] + unit_pos() + all[index].len();
                     }};
  chain.launch(client, {1}, {4}, parts);
  EXPECT_THAT(client.download(parts.back()), ElementsAre(199 * 4, 199 * 5, 199 * 6, 199 * 7));
}

}  // namespace
}  // namespace kiln
