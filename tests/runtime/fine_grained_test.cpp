// Which memory `hip` takes for fine-grained, on the stand-in.
#include <kiln/kiln.hpp>

#include <dlpack/dlpack.h>
#include <gmock/gmock.h>
#include <hip/hip_runtime_api.h>

#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void count(Array<f32> total, Array<const f32> terms) { atomic_add(total, 0, terms[unit_pos()]); }
constexpr Kernel kCount{"count", count};

// Keeps what a launch would tell a compiler.
struct Listener {
  using Representation = Specialisation;
  static constexpr std::string_view kLanguage = "none";
  static constexpr std::string_view kExtension = "none";

  [[nodiscard]] static CompiledKernel<Listener> compile(const ir::Function& /*function*/, const Specialisation& told) {
    return {.repr = told};
  }
};

class FineGrained : public ::testing::Test {
 protected:
  template <class Allocate>
  Buffer<f32> borrow(const Allocate& allocate) {
    void* start = nullptr;
    EXPECT_EQ(allocate(&start, 4 * sizeof(f32)), hipSuccess);
    return client_.borrow(static_cast<f32*>(start), 4);
  }

  Buffer<f32> borrow_managed() {
    return borrow([](void** start, std::size_t bytes) { return hipMallocManaged(start, bytes, hipMemAttachGlobal); });
  }

  bool is_fine_grained(const Buffer<f32>& buffer) {
    const Specialisation told = kCount.compile(Listener{}, {2}, buffer, terms_).repr.value();
    EXPECT_FALSE(told.buffers.at(1).fine_grained);
    return told.buffers.at(0).fine_grained;
  }

  Client client_ = Client::open("hip");
  Buffer<f32> terms_ = client_.upload<f32>({1, 2});
};

TEST_F(FineGrained, IsAllButTheGpusOwnOrdinaryMemory) {
  EXPECT_FALSE(is_fine_grained(client_.empty<f32>(4)));
  EXPECT_FALSE(is_fine_grained(borrow(hipMalloc)));
  EXPECT_TRUE(is_fine_grained(borrow_managed()));
  EXPECT_TRUE(is_fine_grained(borrow_managed().slice(1, 3)));
  EXPECT_TRUE(is_fine_grained(borrow([](void** start, std::size_t bytes) {
    return hipExtMallocWithFlags(start, bytes, hipDeviceMallocFinegrained);
  })));
  const auto pinned = client_.pinned<f32>(4);
  EXPECT_TRUE(is_fine_grained(client_.borrow(pinned.get(), 4)));
  const Buffer<f32> on_another_gpu = Client::open("hip:1").empty<f32>(4);
  EXPECT_TRUE(is_fine_grained(client_.borrow(on_another_gpu.data(), 4)));
}

TEST_F(FineGrained, IsAssumedWhereTheDriverCannotTell) {
  setenv("STAND_IN_NO_COHERENCE", "1", 1);
  EXPECT_TRUE(is_fine_grained(borrow(hipMalloc)));
  unsetenv("STAND_IN_NO_COHERENCE");
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

TEST_F(FineGrained, IsFoundInADlpackTensorThatClaimsToBeOnTheGpu) {
  DLManagedTensorVersioned* tensor = to_dlpack(client_, TensorHandle<f32>{borrow_managed(), {4}});
  EXPECT_EQ(tensor->dl_tensor.device.device_type, kDLROCM);
  EXPECT_TRUE(is_fine_grained(from_dlpack<f32>(client_, tensor).buffer));
}

TEST_F(FineGrained, GetsAKernelOfItsOwn) {
  for (const Buffer<f32>& total : {client_.empty<f32>(4), borrow(hipMalloc), borrow_managed(), borrow_managed()}) {
    client_.copy(client_.zeros<f32>(4), total);
    kCount.launch(client_, {1}, {2}, total, terms_);
    EXPECT_THAT(client_.download(total), ElementsAre(3, 0, 0, 0));
  }
  EXPECT_EQ(client_.statistics().compiles, 2);
}

template <class T>
std::vector<T> run_integer_atomics(const Client& client) {
  const Kernel all{"all", [](Array<T> cells) {
                     const Val<T> term = cast<T>(unit_pos()) - T{3};
                     atomic_min(cells, 0, term);
                     atomic_max(cells, 1, term);
                     atomic_sub(cells, 2, term);
                     atomic_and(cells, 3, term | T{6});
                     atomic_or(cells, 4, term & T{9});
                     atomic_xor(cells, 5, term);
                     atomic_add(cells, 6, term);
                   }};
  const auto pinned = client.pinned<T>(7);
  std::fill_n(pinned.get(), 7, T{2});
  const Buffer<T> cells = client.borrow(pinned.get(), 7);
  all.launch(client, {1}, {8}, cells);
  return client.download(cells);
}

// The terms are -3 to 4.
TEST_F(FineGrained, GetsTheSameResultsFromSwapLoops) {
  EXPECT_THAT(run_integer_atomics<i32>(client_), ElementsAre(-3, 4, -2, 2, 11, -6, 6));
  EXPECT_THAT(run_integer_atomics<i64>(client_), ElementsAre(-3, 4, -2, 2, 11, -6, 6));
  EXPECT_THAT(run_integer_atomics<u32>(client_), ElementsAre(0, ~0U, ~1U, 2, 11, ~5U, 6));
}

TEST_F(FineGrained, IsRefusedForTheAtomicsOfAKernelThatWasCompiledWithout) {
  const auto ready_made = [&](const Buffer<f32>& like) {
    const auto compiled = kCount.compile(HipCompiler({.arch = client_.properties().arch}), {2}, like, terms_);
    return TypedKernel<Buffer<f32>, Buffer<f32>>{Module(client_, compiled), "count"};
  };
  const Buffer<f32> ordinary = client_.zeros<f32>(4);
  const Buffer<f32> managed = borrow_managed();
  const auto for_ordinary = ready_made(ordinary);
  EXPECT_THAT(error_of([&] { for_ordinary.launch({{1}, {2}}, managed, terms_); }),
              HasSubstr("argument 1: it is in pinned, managed or fine-grained memory"));
  client_.copy(terms_, managed.slice(0, 2));
  for_ordinary.launch({{1}, {2}}, ordinary, managed);
  ready_made(managed).launch({{1}, {2}}, ordinary, terms_);
  EXPECT_THAT(client_.download(ordinary), ElementsAre(6, 0, 0, 0));
}

}  // namespace
}  // namespace kiln
