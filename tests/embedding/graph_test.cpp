#include <thread>

#include "tests/embedding/support.hpp"

namespace kiln {
namespace {

TEST(Graphs, ReplayLaunchesCopiesAndZerosInOrder) {
  const Client client = Client::open();
  const Stream stream(client);
  const Buffer<u32> data = client.upload<u32>({0, 1, 2});
  const LaunchGraph graph(client, [&](const Client& on) {
    const Buffer<u32> ones = on.zeros<u32>(3);
    const Buffer<u32> next = on.empty<u32>(3);
    kStep.launch(on, {1}, {4}, ones, ones, 5);
    kStep.launch(on, {1}, {4}, next, data, 2);
    on.copy(ones.slice(0, 1), next.slice(0, 1));
    on.copy(next, data);
  });
  EXPECT_THAT(client.download(data), ElementsAre(0, 1, 2)) << "recording runs nothing";
  graph.launch(client);
  kStep.launch(client, {1}, {4}, data, data, 1);
  graph.launch(stream);
  graph.launch(stream);
  EXPECT_THAT(stream.download(data), ElementsAre(1, 19, 27));

  LaunchGraph(client, [&](const Client& on) {
    graph.launch(on);
    graph.launch(on);
  }).launch(client);
  EXPECT_THAT(client.download(data), ElementsAre(1, 79, 111));
}

TEST(Graphs, KeepTheirKernelsAndArguments) {
  const Client client = Client::open(device_name(), {.max_kernels = 1});
  const Buffer<u64> out = client.zeros<u64>(1);
  const Kernel many{"many", [](Array<u64> sum, std::vector<Val<u64>> terms) {
                      for (const Val<u64>& term : terms) sum[0] += term;
                    }};
  const LaunchGraph graph(client, [&](const Client& on) {
    many.launch(on, {1}, {1}, out, std::vector<u64>(100, 1));
    many.launch(on, {1}, {1}, out, std::vector<u64>(100, 2));
  });
  kAddConstant.launch(client, {1}, {1}, client.zeros<u32>(1), 1);
  graph.launch(client);
  graph.launch(client);
  EXPECT_THAT(client.download(out), ElementsAre(600));
}

TEST(Graphs, ReportAtEachReplay) {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(1);
  const LaunchGraph graph(client, [&](const Client& on) {
    kStep.launch(on, {1}, {1}, data, data, 1);
    kExpectBelow.launch(on, {1}, {1}, data, 2);
  });
  graph.launch(client);
  EXPECT_THAT(error_of([&] { graph.launch(Stream(client)); }), HasSubstr("kernel \"expect_below\""));
  client.copy(client.zeros<u32>(1), data);
  graph.launch(client);
}

TEST(Graphs, WithinAnotherReportEachCopy) {
  const Client client = Client::open();
  const Buffer<u32> data = client.upload<u32>({5});
  const LaunchGraph inner(client, [&](const Client& on) {
    kExpectBelow.launch(on, {1}, {1}, data, 2);
    kStep.launch(on, {1}, {1}, data, data, 0);
  });
  const LaunchGraph outer(client, [&](const Client& on) {
    inner.launch(on);
    inner.launch(on);
  });
  EXPECT_THAT(error_of([&] { outer.launch(client); }), HasSubstr("assertion failed"));
  outer.launch(client);
}

TEST(Graphs, RefuseWhatCannotBeRecorded) {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(1);
  const auto refusal = [&](const std::function<void(const Client&)>& work) {
    return error_of([&] { LaunchGraph(client, work).launch(client); });
  };
  EXPECT_THAT(refusal([&](const Client& on) { (void)on.download(data); }), HasSubstr("cannot copy to the host while"));
  EXPECT_THAT(refusal([&](const Client& on) { on.sync(); }), HasSubstr("cannot wait while"));
  EXPECT_THAT(refusal([&](const Client& on) { Stream{on}; }), HasSubstr("cannot make a stream while"));
  Client escaped = client;
  EXPECT_EQ(refusal([&](const Client& on) { escaped = on; }), "no error");
  EXPECT_THAT(error_of([&] { kStep.launch(escaped, {1}, {1}, data, data, 1); }), HasSubstr("which has ended"));
  EXPECT_THAT(error_of([&] { LaunchGraph(client, [](const Client&) {}).launch(Client::open()); }),
              HasSubstr("another client"));
}

TEST(Recordings, RefuseWorkOnACapturedClient) {
  const Client client = Client::open();
  const Stream stream(client);
  const Buffer<u32> data = client.zeros<u32>(2);
  std::vector<u32> host{5, 5};
  const auto step = [&](const Client& on) { kStep.launch(on, {1}, {2}, data, data, 1); };
  const LaunchGraph graph(client, step);
  const std::vector<std::function<void(const Client&)>> mistakes{
      [&](const Client&) { step(client); },
      [&](const Client&) { step(stream); },
      [&](const Client&) { graph.launch(client); },
      [&](const Client&) { client.copy(host, data); },
      [&](const Client&) { stream.copy(data, host); },
      [&](const Client&) { client.copy(data.slice(0, 1), data.slice(1, 2)); },
      [&](const Client&) { autotune(client, "inner", {{"a", step}}); },
      [&](const Client& outer) { LaunchGraph(outer, [&](const Client&) { step(outer); }); }};
  const auto names_the_cure = HasSubstr("use the client that the function is given");
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(error_of([&] { LaunchGraph(client, mistake); }), names_the_cure);
    EXPECT_THAT(error_of([&] { client.precompile(mistake); }), names_the_cure);
    EXPECT_THAT(error_of([&] { autotune(client, "outer", {{"right", step}, {"wrong", mistake}}); }), names_the_cure);
  }
  EXPECT_THAT(client.download(data), Each(0));
}

TEST(Recordings, LeaveOtherUsesOfTheClientAlone) {
  const Client client = Client::open();
  const Client unrelated = Client::open();
  const Buffer<u32> data = client.zeros<u32>(1);
  const LaunchGraph graph(client, [&](const Client& on) {
    std::jthread([&] { kStep.launch(client, {1}, {1}, data, data, 1); }).join();
    kAddConstant.launch(unrelated, {1}, {1}, unrelated.zeros<u32>(1), 1);
    kStep.launch(on, {1}, {1}, data, client.upload<u32>({7}), client.download(data)[0]);
  });
  graph.launch(client);
  EXPECT_THAT(client.download(data), ElementsAre(8));
}

}  // namespace
}  // namespace kiln
