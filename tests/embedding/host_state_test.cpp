// The host thread's floating-point mode, stack and signals, and the exceptions that reach it.
#include <kiln/support/error_boundary.hpp>

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <thread>

#include "tests/embedding/support.hpp"
#include "tests/support/large_frame.hpp"

namespace kiln {
namespace {

// Rounds upward, flushes subnormal numbers, and traps every exception that the processor can trap.
class HostileMode {
 public:
  HostileMode() {
    std::fegetenv(&usual_);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    asm volatile("msr fpcr, %0" : : "r"(control() | (1 << 24)));
#endif
    set_ = state();
  }
  HostileMode(const HostileMode&) = delete;
  HostileMode& operator=(const HostileMode&) = delete;

  ~HostileMode() {
    const bool is_unchanged = holds();
    std::fesetenv(&usual_);
    EXPECT_TRUE(is_unchanged) << "the mode or the sticky flags have changed";
  }

  [[nodiscard]] bool holds() const { return state() == set_; }

 private:
  static u64 control() {
#ifdef __x86_64__
    return __builtin_ia32_stmxcsr();
#else
    u64 fpcr = 0;
    asm volatile("mrs %0, fpcr" : "=r"(fpcr));
    return fpcr;
#endif
  }

  static std::array<i64, 4> state() {
    return {static_cast<i64>(control()), std::fegetround(), fegetexcept(), std::fetestexcept(FE_ALL_EXCEPT)};
  }

  std::fenv_t usual_{};
  std::array<i64, 4> set_{};
};

// Adds an argument that rounds away and a constant that folds to a subnormal number, and divides by zero on the way.
constexpr std::string_view kFragile = R"(kir 1
kernel "fragile"
cube_dim 64 1 1
@sums = buffer f32
@products = buffer f32
@tenth = scalar f32
body {
  %i: u32 = absolute_pos
  %x: f32 = load @sums[%i]
  %tenth: f32 = read @tenth
  %sum: f32 = add %x, %tenth
  store @sums[%i], %sum
  %small: f32 = constant 1e-20
  %subnormal: f32 = mul %small, %small
  %y: f32 = load @products[%i]
  %zero: f32 = constant 0
  %is_zero: bool = eq %y, %zero
  %inverse: f32 = div %subnormal, %y
  %result: f32 = select %is_zero, %subnormal, %inverse
  store @products[%i], %result
  return
}
)";

TEST(FloatMode, ReachesNoKernelAndIsLeftAsItWas) {
  constexpr u32 kSize = 1 << 15;  // Enough for the CPU's workers.
  const std::vector<f32> start(kSize, 0x1p23F);
  std::vector<std::vector<f32>> sums;
  std::vector<std::vector<f32>> products;
  std::optional<Client> client;
  {
    const HostileMode mode;
    client = Client::open(device_name(), {.threads = 2});
    const DynamicKernel kernel = DynamicKernel::parse(kFragile);
    using Launch = std::function<void(const Client&)>;
    const auto run = [&](const std::function<void(const Launch&)>& way) {
      const Buffer<f32> sum = client->upload(start);
      const Buffer<f32> product = client->zeros<f32>(kSize);
      way([&](const Client& on) { kernel.launch(on, {kSize / 64}, {sum, product, 0.1}); });
      sums.push_back(client->download(sum));
      products.push_back(client->download(product));
    };
    run([&](const Launch& launch) {
      client->precompile(launch);
      launch(*client);
    });
    run([&](const Launch& launch) { launch(Stream(*client)); });
    run([&](const Launch& launch) { LaunchGraph(*client, launch).launch(*client); });
    run([&](const Launch& launch) { autotune(*client, "fragile", {{"a", launch}, {"b", launch}}); });
    run([&](const Launch& launch) { client->time([&] { launch(*client); }); });
    EXPECT_THAT(error_of([&] { (void)DynamicKernel::parse("kir 1\n1e-3"); }), HasSubstr("<text>:2"));
  }
  for (const std::vector<f32>& sum : sums) EXPECT_TRUE(sum == start);
  if (client->properties().flushes_subnormals) return;
  for (const std::vector<f32>& product : products) EXPECT_TRUE(product == std::vector<f32>(kSize, 1e-20F * 1e-20F));
}

TEST(FloatMode, ReachesNoConversionOrText) {
  const Client client = Client::open();
  const DynamicKernel put = DynamicKernel::parse(
      "kir 1\nkernel \"put\"\ncube_dim 1 1 1\n@to = buffer f32\n@x = scalar f32\nbody {\n%i: u32 = unit_pos\n"
      "%x: f32 = read @x\nstore @to[%i], %x\nreturn\n}\n");
  const Buffer<f32> to = client.zeros<f32>(2);
  const std::string text = DynamicKernel::parse(kFragile).kir();
  const volatile f32 subnormal = 0x1p-130F;
  const volatile long double past_a_tie = 1 + 0x1p-11L + 0x1p-60L;
  const u16 expected = f16(past_a_tie).bits();
  {
    const HostileMode mode;
    put.launch(client, {1}, {to, 1 + 0x1p-40});
    put.launch(client, {1}, {to.slice(1, 2), (1 << 24) + 1});
    EXPECT_EQ(bf16(subnormal).bits(), 8);
    EXPECT_EQ(f16(past_a_tie).bits(), expected);
    EXPECT_EQ(DynamicKernel::parse(kFragile).kir(), text);
  }
  EXPECT_THAT(client.download(to), ElementsAre(1, 1 << 24));
}

TEST(FloatMode, IsTheUsersInEachCallback) {
  const DynamicKernel show = DynamicKernel::parse(
      Kernel{"show", [](Array<f32> x) { print("{}", x[0]); }}.kir({1}, Client::open("interp").empty<f32>(1)));
  const HostileMode mode;
  int calls = 0;
  const auto check = [&] {
    EXPECT_TRUE(mode.holds());
    ++calls;
  };
  std::string printed;
  const Client client = Client::open(device_name(), {.print = [&](std::string_view text) {
                                       check();
                                       printed += text;
                                     }});
  const Buffer<f32> x = client.upload<f32>({0x1p-149F});
  show.launch(client, {1}, {x});
  show.launch(Stream(client), {1}, {x});
  client.sync();
  EXPECT_EQ(calls, 2);
  EXPECT_THAT(printed, HasSubstr("1e-45\n"));
  measure(
      client, check,
      {.warm_up = Seconds(0), .duration = Seconds(0), .least_samples = 1, .prepare = check, .progress = [&](double) {
         check();
       }});
}

// A sanitizer keeps much of its own on each thread's stack, and so raises the size.
void on_small_stack(const std::function<void()>& work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, 64 << 10), 0);
  pthread_t thread{};
  const auto start = [](void* erased) -> void* {
    EXPECT_EQ(error_of(*static_cast<const std::function<void()>*>(erased)), "no error");
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, const_cast<std::function<void()>*>(&work)), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(SmallStack, CompilesRegionsThatNestDeep) {
  // Drivers take long over many levels, and WGSL allows few.
  const int depth = is_on_host() ? 250 : 20;
  std::string text =
      "kir 1\nkernel \"deep\"\ncube_dim 4 1 1\n@x = buffer u32\nbody {\n%i: u32 = unit_pos\n%x: u32 = load @x[%i]\n";
  for (int level = 0; level < depth; ++level)
    text +=
        fmt::format("%n{0}: u32 = constant {0}\n%c{0}: bool = ne %x, %n{0}\nif %c{0} {{\nstore @x[%i], %n{0}\n", level);
  for (int level = 0; level < depth; ++level) text += "}\n";
  on_small_stack([&] {
    const Client client = Client::open();
    const Buffer<u32> x = client.upload<u32>({0, 1, 9, 1000});
    DynamicKernel::parse(text + "return\n}\n").launch(client, {1}, {x});
    EXPECT_THAT(client.download(x), ElementsAre(0, 0, 8, depth - 1));
  });
}

TEST(Host, RunsALargeFrameOnAStackThatItCountsAndReleases) {
  const Client client = Client::open(device_name(), {.plane_dim = 32, .threads = 2});
  const DynamicKernel kernel = DynamicKernel::parse(kernel_with_large_frame());
  const Buffer<u64> data = client.upload(std::vector<u64>(1 << 16, 1));
  const u64 before = client.statistics().reserved_bytes;
  on_small_stack([&] {
    kernel.launch(client, {1}, {data.slice(0, kLargeFrameElements)});
    kernel.launch(client, {3}, {data.slice(1 << 15, 1 << 16)});
  });
  EXPECT_EQ(client.download(data.slice(0, 1))[0], 2);
  EXPECT_EQ(client.download(data.slice(1 << 15, 1 << 16))[0], 2);
  if (device_name() != "cpu") return;
  EXPECT_GT(client.statistics().reserved_bytes, before + (2 * (64 << 10)));
  client.release_memory();
  EXPECT_EQ(client.statistics().reserved_bytes, before);
}

TEST(Host, CountsAndReleasesScratch) {
  if (device_name() != "cpu") return;
  const Client client = Client::open("cpu", {.threads = 3});
  const Buffer<u32> data = client.zeros<u32>(1);
  const Kernel kernel{"roomy", [](Array<u32> x) {
                        Shared<u32> room(1 << 18);
                        room[x[0]] = x[0] + 1;
                        x[0] = room[x[0] % 1000];
                      }};
  const u64 before = client.statistics().reserved_bytes;
  for (const u32 round : {1, 2}) {
    kernel.launch(client, {1}, {1}, data);
    EXPECT_GE(client.statistics().reserved_bytes, before + (3 << 20));
    client.release_memory();
    EXPECT_EQ(client.statistics().reserved_bytes, before);
    EXPECT_THAT(client.download(data), ElementsAre(round));
  }
}

u64 bit(int signal) { return u64{1} << (signal - 1); }

u64 blocked_signals_of(const std::filesystem::path& task) {
  constexpr int kOnlyBlockedAtTheStart = 32;  // glibc blocks even its own signals until a new thread first runs.
  while (true) {
    std::ifstream status(task / "status");
    u64 mask = ~bit(kOnlyBlockedAtTheStart);  // If the thread has ended.
    for (std::string word; status >> word;) {
      if (word == "SigBlk:") status >> std::hex >> mask;
    }
    if ((mask & bit(kOnlyBlockedAtTheStart)) == 0) return mask;
    std::this_thread::yield();
  }
}

TEST(Signals, AreBlockedOnEveryThreadButTheUsers) {
  const std::filesystem::path tasks = "/proc/self/task";
  std::jthread([] {}).join();  // A sanitizer starts a thread of its own with the first.
  const u64 own = blocked_signals_of(tasks / std::to_string(gettid()));
  const Client client = Client::open(device_name(), {.threads = 3});
  const Stream stream(client);
  const Buffer<u32> data = client.zeros<u32>(1 << 16);
  for (const Client& on : {client, Client(stream), client}) kStep.launch(on, {1 << 10}, {64}, data, data, 2);
  client.sync();
  for (const auto& task : std::filesystem::directory_iterator(tasks)) {
    u64 mask = blocked_signals_of(task);
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    // AddressSanitizer keeps a mask of its own, with SIGPROF in it, until it has set a new thread up.
    for (int tries = 0; name == "kiln-worker" && (mask & bit(SIGPROF)) != 0 && tries < 1000; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      mask = blocked_signals_of(task);
    }
    if (task.path().filename() == std::to_string(gettid())) {
      EXPECT_EQ(mask, own);
      continue;
    }
    for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGALRM, SIGCHLD}) EXPECT_NE(mask & bit(signal), 0) << name;
    if (name == "kiln-worker") {
      EXPECT_EQ(mask & (bit(SIGSEGV) | bit(SIGBUS) | bit(SIGPROF)), 0);
    }
  }
}

TEST(Exceptions, OfTheStandardLibraryBecomeErrors) {
  const Client client = Client::open("interp");
  u8 byte = 0;
  EXPECT_THROW((void)client.download(client.borrow(&byte, (u64{1} << 63) + 1)), OutOfMemory);
  EXPECT_THROW(support::translating_errors([] { throw std::bad_alloc(); }), OutOfMemory);
  EXPECT_THROW(support::translating_errors([] { return std::filesystem::file_size("/no/such/file"); }), Error);
}

TEST(Exceptions, OfTheUserPassUnchanged) {
  const auto fail = [](auto&&...) { throw std::bad_alloc(); };
  const Client client = Client::open(device_name(), {.print = fail});
  const Kernel hello{"hello", [](Array<u32> x) { print("{}", x[0]); }};
  const Buffer<u32> data = client.zeros<u32>(1);
  const Stream stream(client);
  hello.launch(stream, {1}, {1}, data);
  const std::vector<std::function<void()>> calls{
      [&] { stream.sync(); },
      [&] { hello.launch(client, {1}, {1}, data); },
      [&] { LaunchGraph(client, [&](const Client& on) { LaunchGraph(on, fail); }); },
      [&] { client.precompile(fail); },
      [&] { client.time(fail); },
      [&] { measure(client, fail); },
      [&] { autotune(client, "key", {{"a", fail}}); }};
  for (const auto& call : calls) {
    EXPECT_THROW(call(), std::bad_alloc);
    EXPECT_THROW(support::translating_errors(fail), OutOfMemory) << "the next one is not the user's";
  }
}

}  // namespace
}  // namespace kiln
