#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>

// The function of a graph, of a tuning candidate or of `precompile` is given a client, and must give its work to that.
// Work on a client that it has captured would run at once and be missing from the recording, so it is refused. Other
// threads may use that client meanwhile.
namespace kiln::runtime {

// Unlike other errors, this does not just drop a tuning candidate.
class WrongClient : public Error {
 public:
  using Error::Error;
};

// Calls `work(given)`. Until that returns, this thread may give work to no other stream or handle of the same client.
void call_with_client(const std::function<void(const Client&)>& work, const Client& given);

// Throws `WrongClient` if this thread is in such a call, and `redirect` is not that of the client that it was given.
void check_given_client(const ClientState& state, const Redirect* redirect);

}  // namespace kiln::runtime
