// Which launches share a compiled kernel: those whose comptime values hold the same, and no others.
#include <kiln/kiln.hpp>

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <map>
#include <memory>

namespace kiln {
namespace {

int traces = 0;  // NOLINT(*-avoid-non-const-global-variables)

// Launches a kernel that stores one number, which `kRead` takes from its comptime value.
template <class T, auto kRead>
class Probe {
 public:
  f32 operator()(const T& value) const {
    Kernel{"probe", store}.launch(client_, {1}, {1}, out_, value);
    return client_.download(out_)[0];
  }
  [[nodiscard]] u64 compiles() const { return client_.statistics().compiles; }

 private:
  static void store(Array<f32> out, Comptime<T> value) {
    ++traces;
    out[0] = kRead(*value);
  }

  Client client_ = Client::open("interp");
  Buffer<f32> out_ = client_.zeros<f32>(1);
};

// `make` gives a T that refers to the storage. The storage changes, and stays where it is.
template <auto kRead, class Make>
void expect_keyed_by_content(const Make& make) {
  std::vector<f32> storage(100);
  const Probe<decltype(make(storage)), kRead> probe;
  for (const f32 number : {1.F, 2.F, 1.F, 2.F}) {
    storage.back() = number;
    EXPECT_EQ(probe(make(storage)), number) << typeid(make(storage)).name();
  }
  EXPECT_EQ(probe.compiles(), 2U);
}

struct HoldsSpan {
  int unused;
  std::span<const f32> taps;
};

struct HoldsPointer {
  const f32* last;
  bool operator==(const HoldsPointer&) const = default;
};

struct HoldsPointers {
  const f32* rows[2];  // NOLINT(*-c-arrays)
};

struct Derived : HoldsPointer {
  int unused;
};

class HidesPointer {
 public:
  explicit HidesPointer(const f32* last) : last_(last) {}
  [[nodiscard]] f32 get() const { return *last_; }
  bool operator==(const HidesPointer&) const = default;

 private:
  const f32* last_;
};

class [[gnu::packed]] PacksPointer {
 public:
  explicit PacksPointer(const f32* last) : last_(last) {}
  [[nodiscard]] f32 get() const { return last_[offset_]; }

 private:
  u8 offset_ = 0;
  const f32* last_;
};

TEST(Keys, AViewOrAPointerIsKeyedByWhatItRefersTo) {
  using Storage = std::vector<f32>;
  expect_keyed_by_content<[](auto taps) { return taps.back(); }>([](Storage& all) { return std::span(all); });
  expect_keyed_by_content<[](auto held) { return held.taps.back(); }>([](Storage& all) { return HoldsSpan{0, all}; });
  expect_keyed_by_content<[](auto first) { return first[99]; }>([](Storage& all) { return all.data(); });
  expect_keyed_by_content<[](auto held) { return *held.last; }>([](Storage& all) { return HoldsPointer{&all.back()}; });
  expect_keyed_by_content<[](auto held) { return *held.last; }>([](Storage& all) { return Derived{{&all.back()}, 0}; });
  expect_keyed_by_content<[](auto held) { return *held.rows[1]; }>(
      [](Storage& all) { return HoldsPointers{{nullptr, &all.back()}}; });
  expect_keyed_by_content<[](auto held) { return held.get(); }>([](Storage& all) { return HidesPointer(&all.back()); });
  expect_keyed_by_content<[](auto held) { return held.get(); }>([](Storage& all) { return PacksPointer(&all.back()); });
  expect_keyed_by_content<[](auto held) { return held.get().back(); }>([](Storage& all) { return std::cref(all); });
  expect_keyed_by_content<[](const auto& held) { return held->back(); }>(
      [](Storage& all) { return std::shared_ptr<const Storage>(std::shared_ptr<void>(), &all); });
  expect_keyed_by_content<[](const auto& read) { return read(); }>(
      [](Storage& all) { return std::function<f32()>([&all] { return all.back(); }); });
}

struct Named {
  std::string_view name;
  bool operator==(const Named&) const = default;
};

TEST(Keys, TextInAStructIsKeyedByItsCharacters) {
  const Probe<Named, [](Named named) { return named.name[0]; }> probe;
  std::string text = "a";
  EXPECT_EQ(probe({text}), 'a');
  text[0] = 'b';
  EXPECT_EQ(probe({text}), 'b');
  EXPECT_EQ(probe({"a"}), 'a');
  EXPECT_EQ(probe.compiles(), 2U);
}

// `make` puts a float in a T. Only its bits tell the zeros apart, and find a NaN equal to itself.
template <auto kRead, class Make>
void expect_keyed_by_bits(const Make& make, bool is_seen_through = true) {
  const Probe<decltype(make(0.F)), kRead> probe;
  traces = 0;
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_FALSE(std::signbit(probe(make(0.F)))) << typeid(make(0.F)).name();
    EXPECT_TRUE(std::signbit(probe(make(-0.F))));
    EXPECT_TRUE(std::isnan(probe(make(NAN))));
  }
  EXPECT_EQ(probe.compiles(), 3U);
  EXPECT_EQ(traces == 3, is_seen_through) << typeid(make(0.F)).name();
}

struct Tree {
  u8 kind : 2;
  f32 weight;
  std::optional<std::string> label;
  std::vector<Tree> children;
  bool operator==(const Tree&) const = default;
};

struct Taps {
  f32 weights[3];  // NOLINT(*-c-arrays)
};

struct Punned {
  union {
    f32 real;
    u32 bits;
  };
};

class Filter {
 public:
  explicit Filter(f32 tap) : taps_{tap} {}
  [[nodiscard]] f32 get() const { return taps_[0]; }
  bool operator==(const Filter&) const = default;

 private:
  std::vector<f32> taps_;
};

TEST(Keys, AFloatIsKeyedByItsBitsWhereverItIs) {
  expect_keyed_by_bits<[](const auto& all) { return all[0]; }>([](f32 x) { return std::vector<f32>(1000, x); });
  expect_keyed_by_bits<[](auto all) { return all[1]; }>([](f32 x) { return std::array{1.F, x}; });
  expect_keyed_by_bits<[](auto held) { return *held; }>([](f32 x) { return std::optional(x); });
  expect_keyed_by_bits<[](auto held) { return std::get<1>(held); }>([](f32 x) { return std::variant<int, f32>(x); });
  expect_keyed_by_bits<[](const auto& all) { return all.at(3); }>([](f32 x) { return std::map<int, f32>{{3, x}}; });
  expect_keyed_by_bits<[](const Tree& tree) { return tree.children[0].weight; }>(
      [](f32 x) { return Tree{1, 1, "root", {Tree{2, x, {}, {}}}}; });
  expect_keyed_by_bits<[](Taps taps) { return taps.weights[2]; }>([](f32 x) { return Taps{{1, 2, x}}; });
  expect_keyed_by_bits<[](Punned held) { return held.real; }>([](f32 x) { return Punned{{x}}; });
  expect_keyed_by_bits<[](const Filter& filter) { return filter.get(); }>([](f32 x) { return Filter(x); }, false);
}

TEST(Keys, APlugInThatIsReloadedAtTheSameAddressGetsItsOwnKernel) {
  const Client client = Client::open("interp");
  const Buffer<f32> out = client.zeros<f32>(1);
  std::vector<void*> addresses;
  for (const auto& [path, version] : {std::pair{PLUG_IN_1, 1.F}, {PLUG_IN_2, 2.F}, {PLUG_IN_1, 1.F}}) {
    void* library = dlopen(path, RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();  // NOLINT(*-mt-unsafe)
    addresses.push_back(dlsym(library, "write_version"));
    for (int turn = 0; turn < 2; ++turn) {
      Kernel{"version", reinterpret_cast<void (*)(Array<f32>)>(addresses.back())}.launch(client, {1}, {1}, out);
      EXPECT_EQ(client.download(out)[0], version);
    }
    dlclose(library);
  }
  EXPECT_EQ(addresses[1], addresses[2]) << "The test shows nothing unless an address is used again.";
  EXPECT_LE(client.statistics().compiles, 3U);
}

}  // namespace
}  // namespace kiln
