// Runs the applications as C++ with OpenMP (--device=openmp), or as ISPC (--device=ispc).

#include <fmt/format.h>

#include <cstring>
#include <stdexcept>

#include "benchmarks/applications/loops.hpp"
#include "benchmarks/runner.hpp"
#include "support/os/host_memory.hpp"

#ifdef KILN_HAS_ISPC
extern "C" {
void ispc_hotspot(int, int, float*, float*, float*, int, int);
void ispc_kmeans(int, int, int*, float*, float*, int, int, int);
void ispc_srad(int, int, float*, float*, int*, int*, int*, int*, float, int, int);
void ispc_stencil_3d(int, int, float*, float*, float, float, int, int, int);
void ispc_mri_q(int, int, float*, float*, float*, float*, float*, float*, int, int);
void ispc_cutcp(int, int, float*, float*, float, int, int);
void ispc_gemm(int, int, float*, float*, float*, float, float, int);
void ispc_bvh(int, int, int*, float*, float*, int*, int);
void ispc_bilateral(int, int, float*, float*, int, int, int);
void ispc_nbody_flat(int, int, float*, float*, float, int);
void ispc_lennard_jones(int, int, float*, float*, int*, float, int, int);
void ispc_lower_bound(int, int, int*, int*, int*, int, int);
}
#endif

namespace kiln::benchmarks {
namespace {

#ifdef KILN_HAS_ISPC
template <class... Parameters>
HostLoops::value_type in_parts(const char* name, void (*function)(int, int, Parameters...)) {
  const auto on_all_threads = [=](Parameters... values) {
#pragma omp parallel
    function(tuned::thread_number(), tuned::thread_count(), values...);
  };
  return {name, [=](std::span<const HostArgument> arguments) { call_with<Parameters...>(on_all_threads, arguments); }};
}

HostLoops ispc_loops() {
  return {in_parts("hotspot", ispc_hotspot),
          in_parts("kmeans", ispc_kmeans),
          in_parts("srad", ispc_srad),
          in_parts("stencil_3d", ispc_stencil_3d),
          in_parts("mri_q", ispc_mri_q),
          in_parts("cutcp", ispc_cutcp),
          in_parts("gemm", ispc_gemm),
          in_parts("bvh", ispc_bvh),
          in_parts("bilateral", ispc_bilateral),
          in_parts("nbody_flat", ispc_nbody_flat),
          in_parts("lennard_jones", ispc_lennard_jones),
          in_parts("lower_bound", ispc_lower_bound)};
}
#else
HostLoops ispc_loops() { return {}; }
#endif

// The buffers come from kiln's own allocator, so that alignment and huge pages favour neither side.
class HostJob final : public Job {
 public:
  HostJob(HostLoop loop, Arguments arguments) : loop_(std::move(loop)) {
    for (Argument& argument : arguments) {
      const HostArgument given = view_of(argument);
      void* copy = memory_.emplace_back(given.bytes, false).data();
      std::memcpy(copy, given.data, given.bytes);
      views_.push_back({copy, given.size, given.bytes});
    }
  }

  void launch() override { loop_(views_); }
  void wait() override {}

  void read(std::size_t index, Argument& contents) override {
    std::memcpy(view_of(contents).data, views_[index].data, views_[index].bytes);
  }

 private:
  HostLoop loop_;
  std::vector<support::HostMemory> memory_;
  std::vector<HostArgument> views_;
};

class HostRunner final : public Runner {
 public:
  HostRunner(std::string name, HostLoops loops) : name_(std::move(name)), loops_(std::move(loops)) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("{}, {} threads", name_, omp_get_max_threads());
  }

  // An application's workloads are named such as "applications/gemm_small".
  [[nodiscard]] bool has(const std::string& workload) const override {
    const std::size_t begin = workload.find('/') + 1;
    return loops_.contains(workload.substr(begin, workload.rfind('_') - begin));
  }

  std::unique_ptr<Job> upload(const Problem& problem) override {
    return std::make_unique<HostJob>(loops_.at(problem.kernel), problem.arguments);
  }

 private:
  std::string name_;
  HostLoops loops_;
};

}  // namespace

std::unique_ptr<Runner> open_runner(const Settings& settings) {
  if (settings.device == "openmp") return std::make_unique<HostRunner>(KILN_HOST_COMPILER, tuned::all_loops());
  if (settings.device == "ispc") return std::make_unique<HostRunner>("ISPC", ispc_loops());
  throw std::runtime_error("give --device=openmp or --device=ispc");
}

}  // namespace kiln::benchmarks
