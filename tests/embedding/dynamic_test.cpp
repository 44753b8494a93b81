// Kernels that are made from run-time data.
#include "tests/embedding/support.hpp"

namespace kiln {
namespace {

// Equal, but with no hash, and too large for a key's words.
struct Polynomial {
  std::vector<i32> coefficients;
  bool operator==(const Polynomial&) const = default;
};

TEST(Comptime, TakesAnyComparableType) {
  const Kernel kernel{"polynomial", [](Array<i32> data, Comptime<Polynomial> of, Comptime<std::string> sign) {
                        Var<i32> sum = 0;
                        for (const i32 coefficient : of->coefficients) sum = sum * data[0] + coefficient;
                        data[0] = *sign == "minus" ? -sum : +sum;
                      }};
  const Client client = Client::open();
  const auto at_two = [&](const Polynomial& polynomial, const std::string& sign) {
    const Buffer<i32> data = client.upload<i32>({2});
    kernel.launch(client, {1}, {1}, data, polynomial, sign);
    return client.download(data)[0];
  };
  EXPECT_EQ(at_two({{1, 0, 3}}, "plus"), 7);
  EXPECT_EQ(at_two({{1, 1, 3}}, "plus"), 9);
  EXPECT_EQ(at_two({{1, 0, 3}}, "minus"), -7);
  EXPECT_EQ(at_two({{1, 0, 3}}, "plus"), 7);
  EXPECT_EQ(client.statistics().compiles, 3);
}

// Parameters are declared between locals, and within a branch.
DynamicKernel weighted_sum(u32 columns) {
  return KernelBuilder::build("weighted sum", {4}, [&](KernelBuilder& builder) {
    Var<f32> sum = 0;
    for (u32 column = 0; column < columns; ++column) {
      const Local<f32> room(2);
      room[unit_pos() % 2] = builder.array<const f32>()[absolute_pos()];
      sum += room[unit_pos() % 2] * builder.scalar<f32>();
    }
    if_(absolute_pos() < 3, [&] { builder.array<f32>()[absolute_pos()] = sum; });
  });
}

TEST(Builder, CompilesForAnotherTargetWithoutALaunch) {
  const CudaCompiler compiler({.stage = CudaCompiler::Stage::source});
  EXPECT_THAT(weighted_sum(1).compile(compiler).source,
              testing::AllOf(testing::HasSubstr("u64 "), testing::Not(testing::HasSubstr("__restrict__"))));
  EXPECT_THAT(weighted_sum(1).compile(compiler, {.buffers = {{.exclusive = true}}}).source,
              testing::HasSubstr("__restrict__"));
}

TEST(Builder, DeclaresParametersAsItGoes) {
  const Client client = Client::open();
  std::vector<DynamicArgument> arguments;
  for (int column = 1; column <= 3; ++column) {
    arguments.emplace_back(client.upload<f32>({1, 2, static_cast<f32>(column), 0}));
    arguments.emplace_back(column);
  }
  const Buffer<f32> out = client.zeros<f32>(4);
  arguments.emplace_back(out);
  weighted_sum(3).launch(client, {1}, arguments);
  EXPECT_THAT(client.download(out), ElementsAre(6, 12, 14, 0));

  DynamicKernel::parse(weighted_sum(3).kir()).launch(client, {1}, arguments);
  EXPECT_THAT(client.download(out), ElementsAre(6, 12, 14, 0));
  EXPECT_EQ(client.statistics().compiles, 1) << "the same text is the same kernel";
}

TEST(Builder, HasTensorsAndLines) {
  const DynamicKernel kernel = KernelBuilder::build("column", {2}, [](KernelBuilder& builder) {
    const Array<Line<i32>> out = builder.array<Line<i32>>(2);
    const Tensor<const i32> in = builder.tensor<const i32>(2);
    out[unit_pos()] = out[unit_pos()] + in[unit_pos() * in.stride(0)] * cast<i32>(in.shape(1));
  });
  const Client client = Client::open();
  const Buffer<i32> out = client.zeros<i32>(4);
  const TensorHandle in{client.upload<i32>({1, 2, 3, 4, 5, 6}), {2, 3}};
  kernel.launch(client, {1}, {out, in});
  kernel.launch(client, {1}, {lines(out, 2), in.buffer, 2, 3, 3, 1});
  EXPECT_THAT(client.download(out), ElementsAre(6, 6, 24, 24));

  const auto refusal = [&](std::initializer_list<DynamicArgument> all) {
    return error_of([&] { kernel.launch(client, {1}, all); });
  };
  EXPECT_THAT(refusal({out.slice(0, 3), in}), HasSubstr("argument 1: the buffer's length, 3, is not a multiple"));
  EXPECT_THAT(refusal({lines(out, 4), in}), HasSubstr("a buffer of i32x4, where the kernel takes a buffer of i32x2"));
  EXPECT_THAT(refusal({out, TensorHandle{in.buffer, {6}}}), HasSubstr("it has 6 parameters"));
}

TEST(Builder, RefusesWhatCannotBeAKernel) {
  const auto refusal = [](CubeDim cube, const std::function<void(KernelBuilder&)>& body) {
    return error_of([&] { (void)KernelBuilder::build("bad", cube, body); });
  };
  EXPECT_THAT(refusal({1}, [](KernelBuilder& builder) { builder.array<Line<f32>>(0); }), HasSubstr("a line size"));
  EXPECT_THAT(refusal({1}, [](KernelBuilder& builder) { builder.array<f32>(4); }), HasSubstr("f32x4"));
  EXPECT_THAT(refusal({1}, [](KernelBuilder& builder) { builder.tensor<f32>(17); }), HasSubstr("limited to 16"));
  EXPECT_THAT(refusal({0}, [](KernelBuilder& /*builder*/) {}), HasSubstr("cube"));
  EXPECT_THAT(refusal({2}, [](KernelBuilder& /*builder*/) { if_(unit_pos() == 0, [] { sync_cube(); }); }),
              HasSubstr("dynamic_test.cpp:"));
}

TEST(Kir, IsLoadedAndChecksItsArguments) {
  const Client client = Client::open();
  const Buffer<u32> a = client.upload<u32>({1, 2});
  const Buffer<u32> b = client.zeros<u32>(2);
  const TemporaryFolder folder;
  const std::string path = folder.path() / "step.kir";
  write_text(path, kStep.kir({2}, b, a, 0));
  const DynamicKernel kernel = DynamicKernel::load(path);
  EXPECT_EQ(kernel.name(), "step");
  EXPECT_EQ(kernel.cube_dim(), CubeDim{2});

  const auto refusal = [&](std::initializer_list<DynamicArgument> all) {
    return error_of([&] { kernel.launch(client, {1}, all); });
  };
  EXPECT_THAT(refusal({b, a}),
              AllOf(HasSubstr("dynamic_test.cpp:"), HasSubstr("a scalar of u32), and the arguments give 2")));
  EXPECT_THAT(refusal({b, a, -1}), HasSubstr("argument 3: -1 does not fit in u32"));
  EXPECT_THAT(refusal({b, a, 1.5}), HasSubstr("argument 3: it gives a float"));
  EXPECT_THAT(refusal({b, 1, 1}), HasSubstr("argument 2: it gives an integer, where the kernel takes a buffer of u32"));
  EXPECT_THAT(refusal({client.zeros<f32>(2), a, 1}), HasSubstr("argument 1: it gives a buffer of f32"));
  EXPECT_THAT(refusal({Buffer<u32>{}, a, 1}), HasSubstr("argument 1: the buffer has no memory"));
  kernel.launch(client, {1}, {b, a, 10});
  EXPECT_THAT(client.download(b), ElementsAre(11, 21));

  EXPECT_THAT(error_of([&] { DynamicKernel::load(path + "x"); }), HasSubstr("step.kirx: cannot read: No such file"));
  EXPECT_THAT(error_of([&] { DynamicKernel::parse("kir 1\nnonsense", "mine"); }), ::testing::StartsWith("mine:2:1: "));
}

}  // namespace
}  // namespace kiln
