// The programs that the scripts here trace and record. None knows that it is watched.
#include <kiln/kiln.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <thread>

#include "runtime/observe/saved_launch.hpp"
#include "support/files.hpp"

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

void waits() {
  const Client client = Client::open();
  const std::array all{Stream(client), Stream(client)};
  kFirst.launch(all[0], {1}, {4}, all[0].zeros<u32>(4));
  all[0].sync();
  const Event event = all[1].record();
  event.wait();
  if (!event.is_done()) throw Error("the event is not done");
  static_cast<void>(client.time([] {}));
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

// Each does as many steps on its own results. Only the last may run on them.
void in_place() {
  const Client client = Client::open();
  const auto launch = [&](const auto& kernel) {
    kernel.launch(client, {1}, {4}, client.zeros<f32>(4), client.zeros<u32>(4));
  };
  launch(Kernel{"append", [](Array<f32> to, Array<u32> count) { to[atomic_add(count, 0, 1)] = 1.F; }});
  launch(Kernel{"cursor", [](Array<f32> to, Array<u32> at) {
                  to[at[unit_pos()]] = 1.F;
                  at[unit_pos()] += 1;
                }});
  launch(Kernel{"ticket", [](Array<f32> count, Array<u32> to) { to[cast<u32>(atomic_add(count, 0, 1.F))] = 1; }});
  const auto grow = [](Array<f32> data, Array<u32> flags) {
    data[unit_pos()] += 1.F;
    flags[unit_pos()] /= 2;
  };
  launch(Kernel{"unchecked", grow, {.bounds = Bounds::unchecked}});
  launch(Kernel{"harmless", grow});
}

// Makes launches from the samples in the working folder, as other runs would have recorded them.
void variants() {
  using runtime::SavedLaunch;
  const auto derive = [](const char* from, const char* to, void (*change)(SavedLaunch&)) {
    SavedLaunch saved = SavedLaunch::load(from);
    change(saved);
    support::write_file(to, saved.serialise());
  };
  derive("width.krec", "width16.krec", [](SavedLaunch& saved) { saved.plane_dim = 16; });
  derive("width.krec", "width64.krec", [](SavedLaunch& saved) { saved.plane_dim = 64; });
  derive("width.krec", "width128.krec", [](SavedLaunch& saved) { saved.plane_dim = 128; });
  derive("blend.krec", "grid.krec", [](SavedLaunch& saved) { saved.cube_count = {1}; });
  derive("blend.krec", "scalar.krec", [](SavedLaunch& saved) { saved.arguments.back().value = 0; });
  derive("blend.krec", "edited.krec", [](SavedLaunch& saved) {
    const auto function = std::make_shared<ir::Function>(*saved.function);
    function->math = Math::fast;
    saved.function = function;
  });
}

}  // namespace
}  // namespace kiln

int main(int /*count*/, char** arguments) try {
  using namespace kiln;
  const std::map<std::string, void (*)()> jobs{
      {"streams", streams}, {"threads", threads},   {"exit", exit_with_work_pending},
      {"forks", forks},     {"flood", flood},       {"samples", samples},
      {"waits", waits},     {"in_place", in_place}, {"variants", variants}};
  jobs.at(arguments[1])();
} catch (const kiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
