// Structs, sequences and optionals as launch arguments.
#include <gmock/gmock.h>

#include <set>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Affine {
  Val<f32> scale;
  Val<i32> shift;
};

struct Job {
  Array<const f32> in;
  Affine map;
  Comptime<bool> negates;
};

struct HostAffine {
  double scale;
  int shift;
};

void run_job(Array<f32> out, const Job& job) {
  const Val<f32> value = job.in[unit_pos()] * job.map.scale + cast<f32>(job.map.shift);
  out[unit_pos()] = *job.negates ? -value : value;
}

TEST(Composite, AStructIsGivenInBracesOrAsTheHostsOwn) {
  constexpr Kernel kJob{"job", run_job};
  const Buffer<f32> in = client().upload<f32>({1, 2});
  const Buffer<f32> out = client().empty<f32>(2);
  kJob.launch(client(), {1}, {2}, out, {in, {2, 10}, false});
  EXPECT_THAT(client().download(out), ElementsAre(12, 14));
  const u64 compiles = client().statistics().compiles;
  kJob.launch(client(), {1}, {2}, out, {in, HostAffine{0.5, -1}, false});
  EXPECT_THAT(client().download(out), ElementsAre(-0.5, 0));
  EXPECT_EQ(client().statistics().compiles, compiles);
  kJob.launch(client(), {1}, {2}, out, {in, {2, 10}, true});
  EXPECT_THAT(client().download(out), ElementsAre(-12, -14));
  EXPECT_THAT(refusal_of([&] { kJob.launch(client(), {1}, {2}, out, {in, {2, i64{1} << 40}, true}); }),
              HasSubstr("argument 2: 1099511627776 does not fit in i32"));
}

void weigh(Array<i32> out, std::vector<Array<const i32>> columns, const std::vector<Val<i32>>& weights) {
  Var<i32> sum = static_cast<i32>(weights.size() * 1000);
  for (std::size_t i = 0; i < columns.size(); ++i) sum += columns[i][unit_pos()] * weights.at(i);
  out[unit_pos()] = sum;
}

TEST(Composite, ASequencesLengthSelectsAKernel) {
  constexpr Kernel kWeigh{"weigh", weigh};
  const Buffer<i32> out = client().empty<i32>(2);
  const std::vector columns{client().upload({1, 2}), client().upload({10, 20}), client().upload({100, 200})};
  kWeigh.launch(client(), {1}, {2}, out, columns, std::array{1, 2, 3});
  EXPECT_THAT(client().download(out), ElementsAre(3321, 3642));
  kWeigh.launch(client(), {1}, {2}, out, {columns[1]}, {-1, 0});
  EXPECT_THAT(client().download(out), ElementsAre(1990, 1980));
  kWeigh.launch(client(), {1}, {2}, out, {}, {});
  EXPECT_THAT(client().download(out), ElementsAre(0, 0));
}

struct Label {
  Label(int number) : members{number} {}
  bool operator==(const Label&) const = default;

  std::set<int> members;
};

TEST(Composite, ComptimeValuesInASequenceAreCompared) {
  const Kernel kernel{
      "labels", [](Array<i32> out, std::vector<Comptime<Label>> labels) { out[0] = *labels.back()->members.begin(); }};
  const Buffer<i32> out = client().empty<i32>(1);
  for (const int last : {5, 6, 5}) {
    kernel.launch(client(), {1}, {1}, out, std::vector{1, last});
    EXPECT_THAT(client().download(out), ElementsAre(last));
  }
}

void add_bias(Array<f32> out, std::optional<Array<const f32>> bias, std::optional<Val<f32>> scale) {
  const Val<f32> sum = bias ? (*bias)[unit_pos()] + 1 : Val<f32>(1);
  out[unit_pos()] = scale ? sum * *scale : sum;
}

TEST(Composite, AnOptionalsPresenceSelectsAKernel) {
  constexpr Kernel kBias{"add_bias", add_bias};
  const Buffer<f32> out = client().empty<f32>(2);
  const Buffer<f32> bias = client().upload<f32>({2, 4});
  kBias.launch(client(), {1}, {2}, out, bias, std::nullopt);
  EXPECT_THAT(client().download(out), ElementsAre(3, 5));
  kBias.launch(client(), {1}, {2}, out, std::optional<Buffer<f32>>{}, 7);
  EXPECT_THAT(client().download(out), ElementsAre(7, 7));
  kBias.launch(client(), {1}, {2}, out, std::optional(bias), std::optional(2.F));
  EXPECT_THAT(client().download(out), ElementsAre(6, 10));
}

}  // namespace
}  // namespace kiln::conformance
