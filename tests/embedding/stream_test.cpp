// Streams, copies and the allocator.
#include <future>
#include <numeric>
#include <thread>

#include "tests/embedding/support.hpp"

namespace kiln {
namespace {

TEST(Streams, CopyAndLaunchInOrder) {
  const Client client = Client::open();
  const Stream in(client);
  const Stream out(client);
  const auto host = client.pinned<u32>(8);
  std::iota(host.get(), host.get() + 4, 1);
  const Buffer<u32> a = in.empty<u32>(4);
  const Buffer<u32> b = in.zeros<u32>(6);
  in.copy({host.get(), 4}, a);
  kStep.launch(in, {1}, {4}, a, a, 10);
  out.wait_for(in.record());
  out.copy(a.slice(0, 3), b.slice(2, 5));
  out.copy(b.slice(2, 6), {host.get() + 4, 4});
  out.record().wait();
  EXPECT_THAT(std::vector(host.get() + 4, host.get() + 8), ElementsAre(11, 21, 31, 0));
  EXPECT_THAT(out.download(b), ElementsAre(0, 0, 11, 21, 31, 0));
}

TEST(Streams, AreOrderedWithTheClientsOwnWork) {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(4);
  for (int round = 0; round < 5; ++round) {
    kStep.launch(Stream(client), {1}, {4}, data, data, 2);
    kStep.launch(client, {1}, {4}, data, data, 2);
  }
  EXPECT_THAT(client.download(data), Each(1023));
}

// On `cpu`, a thread that finds the stream idle runs a brief launch itself. The copies go to the stream's own thread.
TEST(Streams, RunOneCommandAtATimeWhicheverThreadRunsIt) {
  const u32 rounds = is_on_host() ? 2000 : 20;
  const Stream stream(Client::open());
  const Buffer<u32> count = stream.zeros<u32>(4);
  std::vector<std::jthread> threads;
  for (u32 index = 1; index <= 3; ++index) {
    threads.emplace_back([&, index] {
      const std::array own{stream.zeros<u32>(4), stream.zeros<u32>(4)};
      for (u32 round = 0; round < rounds; ++round) {
        kStep.launch(stream, {1}, {4}, count, count, 1);
        if (round % (5 * index) != 0) continue;
        stream.copy(own[1], own[0]);
        kStep.launch(stream, {1}, {4}, own[1], own[0], 1);
        if (round % 2 == 0) stream.sync();
      }
      EXPECT_THAT(stream.download(own[1]), Each((rounds + (5 * index) - 1) / (5 * index)));
    });
  }
  threads.clear();
  EXPECT_THAT(stream.client().download(count), Each(3 * rounds));
}

TEST(Copies, ThatCannotWorkAreRefused) {
  const Client client = Client::open();
  const Buffer<u32> a = client.upload<u32>({1, 2, 3, 4});
  std::vector<u32> host(3);
  EXPECT_THAT(error_of([&] { client.copy(host, a); }), HasSubstr("3 elements into room for 4"));
  EXPECT_THAT(error_of([&] { client.copy(a, host); }), HasSubstr("4 elements into room for 3"));
  EXPECT_THAT(error_of([&] { client.copy(a.slice(0, 2), a.slice(1, 3)); }), HasSubstr("overlap"));
  EXPECT_THAT(error_of([&] { client.copy(a, Client::open().zeros<u32>(4)); }), HasSubstr("another client"));
  client.copy(a.slice(0, 0), a.slice(0, 0));
  client.copy(a.slice(0, 2), a.slice(2, 4));
  EXPECT_THAT(client.download(a), ElementsAre(1, 2, 1, 2));
}

TEST(Streams, ReportAFailureAtTheirNextWaitAndThenWork) {
  const Client client = Client::open();
  const Stream failing(client);
  const Stream other(client);
  const Buffer<u32> data = client.upload<u32>({1, 7});
  const auto names_it = AllOf(HasSubstr("kernel \"expect_below\""), HasSubstr("assertion failed in unit 1"));
  const std::vector<std::function<void()>> waits{[&] { failing.sync(); }, [&] { failing.record().wait(); },
                                                 [&] { (void)failing.download(data); }, [&] { client.sync(); }};
  for (const auto& wait : waits) {
    for (int launch = 0; launch < 40; ++launch) kExpectBelow.launch(failing, {1}, {2}, data, 5);
    other.sync();
    EXPECT_THAT(error_of(wait), names_it);
    kExpectBelow.launch(failing, {1}, {2}, data, 8);
    EXPECT_EQ(error_of(wait), "no error");
  }
  kExpectBelow.launch(Stream(client), {1}, {2}, data, 5);
  EXPECT_THAT(error_of([&] { client.sync(); }), names_it) << "the stream is gone";
}

class Failures : public ::testing::Test {
 protected:
  void launch(const Client& on, bool fails) const { kExpectBelow.launch(on, {1}, {1}, data_, fails ? 0 : 1); }

  static bool throws(const std::function<void()>& wait) {
    return error_of(wait).find("assertion") != std::string::npos;
  }

  static bool throws_on_another_thread(const std::function<void()>& wait) {
    return std::async(std::launch::async, [&] { return throws(wait); }).get();
  }

  Client client_ = Client::open();
  Stream stream_{client_};
  Buffer<u32> data_ = client_.zeros<u32>(1);
};

TEST_F(Failures, StayWithTheirStreamWhoeverElseIsTold) {
  launch(stream_, true);
  const Event event = stream_.record();
  EXPECT_TRUE(throws_on_another_thread([&] { (void)client_.download(data_); }));
  EXPECT_FALSE(throws([&] { client_.sync(); })) << "the client is told once";
  EXPECT_TRUE(throws_on_another_thread([&] { event.wait(); }));
  EXPECT_TRUE(throws([&] { stream_.sync(); }));
  EXPECT_FALSE(throws([&] { stream_.sync(); }));
  EXPECT_FALSE(throws([&] { event.wait(); })) << "this thread has been told";
  EXPECT_TRUE(throws_on_another_thread([&] { event.wait(); }));
}

TEST_F(Failures, ReachTheClientEachTimeAndFromEachStream) {
  const Stream second(client_);
  for (int round = 0; round < 2; ++round) {
    launch(stream_, true);
    launch(second, true);
    for (const bool is_left : {true, true, false}) EXPECT_EQ(throws([&] { client_.sync(); }), is_left);
  }
  EXPECT_TRUE(throws([&] { second.record().wait(); }));
  EXPECT_TRUE(throws([&] { (void)stream_.download(data_); }));
}

TEST_F(Failures, AreThrownOnlyByEventsThatFollowThem) {
  constexpr std::array kFails{false, true, true, false, true};
  std::vector<Event> events;
  for (const bool fails : kFails) {
    launch(stream_, fails);
    events.push_back(stream_.record());
  }
  EXPECT_TRUE(throws([&] { client_.sync(); }));
  for (std::size_t index = 0; index < 4; ++index) EXPECT_EQ(throws([&] { events[index].wait(); }), kFails[index]);
  EXPECT_TRUE(throws([&] { stream_.sync(); }));
}

TEST_F(Failures, ThatNobodyWaitsForAreWrittenOut) {
  ::testing::internal::CaptureStderr();
  {
    const Stream stream(Client::open());
    kExpectBelow.launch(stream, {1}, {1}, stream.zeros<u32>(1), 0);
  }
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), AllOf(HasSubstr("nobody waited"), HasSubstr("expect_below")));
}

template <class Range>
constexpr bool kStreamCopiesFrom = requires(Stream stream, Buffer<u8> to) { stream.copy(std::declval<Range>(), to); };
template <class To>
constexpr bool kStreamCopiesFromAList = requires(Stream stream, To to) { stream.copy({{1, 2, 3}}, to); };
template <class To>
constexpr bool kStreamCopiesFromBraces = requires(Stream stream, To to) { stream.copy({std::vector<u32>(3)}, to); };

struct OwnsWhatItLends {
  operator std::span<u8>();  // NOLINT(*-explicit-constructor)
};
template <class Range>
constexpr bool kStreamCopiesTo = requires(Stream stream, Buffer<u8> from) { stream.copy(from, std::declval<Range>()); };

static_assert(!kStreamCopiesFrom<std::array<u8, 4>> && !kStreamCopiesFrom<const std::vector<u8>> &&
              !kStreamCopiesFrom<std::initializer_list<u8>> && !kStreamCopiesFromAList<Buffer<u32>> &&
              !kStreamCopiesFromBraces<Buffer<u32>> && !kStreamCopiesTo<OwnsWhatItLends>);
static_assert(kStreamCopiesFrom<std::array<u8, 4>&> && kStreamCopiesFrom<const std::vector<u8>&> &&
              kStreamCopiesFrom<std::span<u8, 4>> && kStreamCopiesFrom<const std::span<const u8>> &&
              kStreamCopiesTo<std::span<u8>> && kStreamCopiesTo<OwnsWhatItLends&>);

TEST(Copies, FromATemporaryEndWithTheCallIfTheClientIsAStream) {
  struct Wiped : std::vector<u32> {
    using vector::vector;
    ~Wiped() { std::fill_n(static_cast<volatile u32*>(data()), size(), 0); }
  };
  const Client client = Stream(Client::open());
  const Buffer<u32> busy = client.zeros<u32>(1 << 14);
  const Buffer<u32> to = client.zeros<u32>(4);
  for (int round = 0; round < 20; ++round) kStep.launch(client, {1 << 8}, {64}, busy, busy, 1);
  client.copy(Wiped(4, 7), to);
  EXPECT_THAT(client.download(to), Each(7));
}

TEST(Streams, ThatNobodyWaitsForKeepFewReports) {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(1);
  for (int launch = 0; launch < 300; ++launch) kExpectBelow.launch(Stream(client), {1}, {1}, data, 1);
  EXPECT_LT(client.statistics().used_bytes, 100 * (16 << 10));
}

TEST(Streams, ReportWhatTheCheckDeviceFinds) {
  const Client client = Client::open("check");
  const Stream stream(client);
  const Buffer<u32> unwritten = client.empty<u32>(2);
  const Buffer<u32> copied = client.zeros<u32>(2);
  kStep.launch(stream, {1}, {2}, copied, unwritten, 1);
  EXPECT_THAT(error_of([&] { stream.sync(); }), HasSubstr("kernel \"step\""));
  stream.copy(copied, unwritten);
  kStep.launch(stream, {1}, {2}, copied, unwritten, 1);
  stream.sync();
}

TEST(Allocator, DoesNotReuseWhatAnotherStreamStillUses) {
  const Client client = Client::open();
  const Stream first(client);
  const Stream second(client);
  std::vector<Buffer<u32>> results;
  for (u32 round = 0; round < 30; ++round) {
    results.push_back(second.empty<u32>(4));
    {
      const Buffer<u32> shared = first.zeros<u32>(4);
      kStep.launch(first, {1}, {4}, shared, shared, 1);
      second.wait_for(first.record());
      kStep.launch(second, {1}, {4}, results.back(), shared, round);
    }
    // This would overwrite it, and the next may have this one's memory while it is still being written.
    const Buffer<u32> next = first.zeros<u32>(4);
    if (round % 2 == 0) first.sync();
  }
  for (u32 round = 0; round < 30; ++round) EXPECT_THAT(client.download(results[round]), Each(round + 1));
}

TEST(Allocator, HandsOnMemoryThatOneStreamIsStillWriting) {
  const Client client = Client::open();
  const Stream first(client);
  const Stream second(client);
  const Buffer<u32> ones = client.upload<u32>({1, 1, 1, 1});
  kStep.launch(first, {1}, {4}, first.empty<u32>(4), ones, 100);
  const Buffer<u32> reused = first.empty<u32>(4);
  kStep.launch(second, {1}, {4}, reused, ones, 1);
  second.sync();
  EXPECT_THAT(client.download(reused), Each(2));
}

TEST(Allocator, CountsAndReleases) {
  constexpr u64 kBytes = 16 << 20;
  const Client client = Client::open();
  const Stream stream(client);
  const Buffer<u32> kept = client.upload<u32>({7});
  for (int round = 0; round < 20; ++round) {
    const Buffer<u32> large = stream.empty<u32>(kBytes / 4);
    kStep.launch(stream, {1}, {1}, large, kept, 1);
    EXPECT_GT(client.statistics().used_bytes, kBytes);
    stream.sync();
  }
  const ClientStatistics idle = client.statistics();
  EXPECT_LT(idle.used_bytes, 4096);
  EXPECT_THAT(idle.peak_bytes, AllOf(::testing::Gt(kBytes), ::testing::Lt(2 * kBytes)));
  EXPECT_THAT(idle.reserved_bytes, AllOf(::testing::Gt(kBytes), ::testing::Lt(2 * kBytes)));
  client.release_memory();
  EXPECT_LT(client.statistics().reserved_bytes, kBytes);
  EXPECT_THAT(client.download(kept), ElementsAre(7));
}

TEST(Threads, SixteenShareAClient) {
  const Client client = Client::open(device_name(), {.threads = 3, .max_kernels = 4});
  const Buffer<u32> zeros = client.zeros<u32>(4096);
  std::vector<std::jthread> threads;
  for (u32 index = 0; index < 16; ++index) {
    threads.emplace_back([&, index] {
      const Client own = index % 2 == 0 ? client : Stream(client);
      const u32 size = index % 4 == 0 ? 4096 : 64;
      const Buffer<u32> sum = own.zeros<u32>(size);
      const LaunchGraph graph(own, [&](const Client& on) { kStep.launch(on, {size / 64}, {64}, sum, sum, 1); });
      for (int round = 0; round < 5; ++round) {
        const Buffer<u32> part = own.empty<u32>(size);
        own.copy(zeros.slice(0, size), part);
        kAddConstant.launch(own, {size / 64}, {64}, part, index % 4);
        graph.launch(own);
        EXPECT_THAT(own.download(part), Each(index % 4));
      }
      EXPECT_THAT(own.download(sum), Each(5));
    });
  }
}

TEST(Lifetimes, EndInAnyOrderWithWorkPending) {
  std::array order{0, 1, 2, 3};
  do {
    std::array<std::shared_ptr<void>, 4> handles;
    std::vector<u32> result(4);
    {
      const Client client = Client::open();
      const Stream stream(client);
      const Buffer<u32> data = client.zeros<u32>(4);
      const Buffer<u32> other = client.upload<u32>({1, 2, 3, 4});
      const LaunchGraph graph(client, [&](const Client& on) { on.copy(other, data); });
      graph.launch(stream);
      stream.copy(data, result);
      const Event copied = stream.record();
      for (int round = 0; round < 20; ++round) graph.launch(stream);
      copied.wait();
      handles = {std::make_shared<Client>(client), std::make_shared<Stream>(stream),
                 std::make_shared<Buffer<u32>>(data), std::make_shared<std::pair<LaunchGraph, Event>>(graph, copied)};
    }
    for (const int index : order) handles[index].reset();
    EXPECT_THAT(result, ElementsAre(1, 2, 3, 4));
  } while (std::ranges::next_permutation(order).found);
}

}  // namespace
}  // namespace kiln
