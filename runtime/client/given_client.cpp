#include "runtime/client/given_client.hpp"

#include "runtime/client/client_state.hpp"

namespace kiln::runtime {
namespace {

struct Call;
constinit thread_local const Call* innermost = nullptr;  // NOLINT(*-avoid-non-const-global-variables)

struct Call {
  explicit Call(const Client& given)
      : state(&state_of(given)), redirect(ClientAccess::redirect_of(given)), outer(std::exchange(innermost, this)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { innermost = outer; }

  const ClientState* state;
  const Redirect* redirect;
  const Call* outer;
};

}  // namespace

void call_with_client(const std::function<void(const Client&)>& work, const Client& given) {
  if (!work) throw Error("there is no function to record");
  const Call call(given);
  support::calling_user([&] { work(given); });
}

void check_given_client(const ClientState& state, const Redirect* redirect) {
  const Call* call = innermost;
  while (call != nullptr && call->state != &state) call = call->outer;
  if (call == nullptr || call->redirect == redirect) return;
  throw WrongClient(
      "the function of a graph, a tuning candidate or precompile gave work to a client or stream that it captured, "
      "where it would not be recorded; use the client that the function is given, as in [&](const Client& on) { "
      "kernel.launch(on, ...); }, or as the `stream` of a TypedKernel's LaunchParams");
}

}  // namespace kiln::runtime
