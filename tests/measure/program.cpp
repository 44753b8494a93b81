// The programs that the scripts here trace and record. None knows that it is watched.
#include <kiln/kiln.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <thread>

namespace kiln {
namespace {

void count_up(Array<u32> data) { data[absolute_pos()] += 1; }

constexpr Kernel kFirst{"first", count_up};
constexpr Kernel kHostile{"../<b>&\"\\\n\x1b\xff größe]]>", [](Array<f32> data) { data[absolute_pos()] *= 2.F; }};

void streams() {
  const Client client = Client::open();
  const Buffer<u32> data = client.upload(std::vector<u32>(16));
  kFirst.launch(client, {4}, {4}, data);
  kHostile.launch(client, {1}, {4}, client.zeros<f32>(4));
  const std::array all{Stream(client), Stream(client)};
  const Buffer<u32> other = client.empty<u32>(16);
  for (int round = 0; round < 3; ++round) kFirst.launch(all[0], {4}, {4}, data);
  all[1].wait_for(all[0].record());
  all[1].copy(data, other);
  LaunchGraph(client, [&](const Client& on) { kFirst.launch(on, {4}, {4}, other); }).launch(all[1]);
  if (all[1].download(other)[0] != 5) throw Error("the result is wrong");
}

void threads() {
  const Client client = Client::open();
  std::vector<std::jthread> all;
  for (int thread = 0; thread < 4; ++thread) {
    all.emplace_back([&] {
      const Buffer<u32> data = client.zeros<u32>(4);
      for (int round = 0; round < 50; ++round) kFirst.launch(client, {1}, {4}, data);
    });
  }
}

void exit_with_work_pending() {
  const Stream stream(Client::open());
  const Buffer<u32> data = stream.zeros<u32>(256);
  for (int round = 0; round < 100; ++round) kFirst.launch(stream, {4}, {64}, data);
  std::filesystem::current_path("/");
  std::exit(0);
}

void forks() {
  const auto launch = [](const char* name) {
    const Client client = Client::open();
    Kernel{name, count_up}.launch(client, {1}, {4}, client.zeros<u32>(4));
  };
  launch("parent");
  for (const bool is_idle : {false, true}) {
    if (fork() == 0) {
      if (!is_idle) launch("child");
      std::exit(0);
    }
    wait(nullptr);
  }
}

void flood() {
  const Client client = Client::open();
  for (int round = 0; round < 1'000'100; ++round) Kernel{"empty", [] {}}.launch(client, {1}, {1});
}

void blend(Array<f32> y, Tensor<const f32> x, Val<f32> weight) {
  const Val<u32> i = absolute_pos();
  if_(i < x.shape(0), [&] { y[i] = (y[i] * weight) + x[i]; });
}

// Its second launch finds nothing to do.
void drain(Array<u32> work) {
  while_([&] { return work[absolute_pos()] > 0; }, [&] { work[absolute_pos()] -= 1; });
}

void samples() {
  const Client client = Client::open();
  const Buffer<f32> y = client.upload<f32>({0, 1, 2, 3, 4, 5, 6}).slice(1, 7);
  const TensorHandle<f32> x{client.upload<f32>({2.5, 4.5, 6.5, 8.5, 10.5, 12.5}), {6}};
  Kernel{"blend", blend}.launch(client, {2}, {4}, y, x, 0.5F);
  Kernel{"drain", drain}.launch(client, {1}, {4}, client.upload<u32>({9, 9, 9, 9}));
  kHostile.launch(client, {1}, {4}, client.upload<f32>({1, 2, 3, 4}));
  const Kernel width{"width", [](Array<f32> to) {
                       print("hello");
                       to[2] = 1000.F + cast<f32>(plane_dim());
                     }};
  width.launch(client, {1}, {1}, client.zeros<f32>(4));
}

}  // namespace
}  // namespace kiln

int main(int /*count*/, char** arguments) try {
  using namespace kiln;
  const std::map<std::string, void (*)()> jobs{
      {"streams", streams}, {"threads", threads}, {"exit", exit_with_work_pending},
      {"forks", forks},     {"flood", flood},     {"samples", samples}};
  jobs.at(arguments[1])();
} catch (const kiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
