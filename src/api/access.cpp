#include "api/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/agent_access.h"

namespace corq::api {
namespace {

constexpr std::chrono::milliseconds kTokenCheckPeriod = std::chrono::seconds(2);

class GuardedStream final : public net::Stream {
 public:
  GuardedStream(std::unique_ptr<net::Stream> stream, Access access, const Call& call)
      : stream_(std::move(stream)),
        backend_(call.backend),
        caller_(call.caller),
        job_(call.job),
        owner_(access == Access::owner ? std::optional(owner_of(call)) : std::nullopt) {}

  /// It throws, since a stream that ended in order would pass for complete.
  Piece next() override {
    caller_ = renew(backend_, caller_);
    if (owner_) {
      require_owner(caller_, *owner_, job_);
    }
    Piece piece = stream_->next();
    if (caller_.token) {
      piece.look_again = std::min(piece.look_again.value_or(kTokenCheckPeriod), kTokenCheckPeriod);
    }
    return piece;
  }

 private:
  std::unique_ptr<net::Stream> stream_;
  const Backend& backend_;
  Identity caller_;
  JobId job_;
  std::optional<std::string> owner_;
};

void require_owner_alone(const Call& call) {
  const std::string owner = owner_of(call);
  if (!call.caller.is_superuser && call.caller.user != owner) {
    throw forbidden(fmt::format("job {} is {}'s; only its owner may enter it or reach its ports",
                                number_of(call.job), owner));
  }
}

}  // namespace

std::string owner_of(const Call& call) {
  return call.backend.reader.get(call.job).user;
}

void require(Access access, const Call& call) {
  if (access == Access::agent && has_account_token(call)) {
    require_agent(call);
    return;
  }
  if (access == Access::owner_alone) {
    require_owner_alone(call);
  }
  if (call.caller.is_admin) {
    return;
  }
  if (access == Access::admin || access == Access::agent) {
    throw forbidden(fmt::format("only an admin may do that, and {} is not one", call.caller.user));
  }
  if (access == Access::owner && call.experiment) {
    require_owner(call.caller, call.backend.experiment(*call.experiment));
  } else if (access == Access::owner) {
    require_owner(call.caller, owner_of(call), call.job);
  }
}

void require_owner(const Identity& caller, const std::string& owner, JobId job) {
  if (!caller.is_admin && caller.user != owner) {
    throw forbidden(
        fmt::format("job {} is {}'s; only its owner or an admin may change it or read its output",
                    number_of(job), owner));
  }
}

void require_owner(const Identity& caller, const Experiment& experiment) {
  if (!caller.is_admin && caller.user != experiment.user) {
    throw forbidden(fmt::format("experiment {} is {}'s; only its owner or an admin may change it",
                                name_of(experiment.id), experiment.user));
  }
}

std::unique_ptr<net::Stream> guarded(std::unique_ptr<net::Stream> stream, Access access,
                                     const Call& call) {
  if (call.caller.is_superuser && !call.caller.token) {
    return stream;
  }
  return std::make_unique<GuardedStream>(std::move(stream), access, call);
}

void guard(net::Tunnel& tunnel, const Call& call) {
  if (call.caller.is_superuser && !call.caller.token) {
    return;
  }
  tunnel.check = [&backend = call.backend, caller = call.caller] { renew(backend, caller); };
  if (call.caller.token) {
    tunnel.check_again = kTokenCheckPeriod;
  }
}

}  // namespace corq::api
