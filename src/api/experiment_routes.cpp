#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "api/handlers.h"
#include "api/listings.h"
#include "api/membership.h"
#include "spec/experiment_json.h"
#include "spec/sweep/experiment_options.h"
#include "store/experiment_rows.h"
#include "store/experiment_search.h"

namespace corq::api {
namespace {

using Clock = std::chrono::steady_clock;

/// A sweep of short jobs changes a thousand times a second.
constexpr std::chrono::milliseconds kShortestPause{200};

/// Its outlook and its reason to wait change with the clock and with other jobs.
constexpr std::chrono::milliseconds kLongestPause = std::chrono::seconds(2);

/// Server-sent events: the experiment as it is, then as it changes, until it has finished.
class ExperimentEvents final : public net::Stream {
 public:
  explicit ExperimentEvents(const Call& call)
      : backend_(call.backend),
        id_(call.experiment.value()),
        changes_(backend_.controller.watch(id_, [this, wake = call.request.wake] {
          if (!is_changed_.exchange(true)) {
            wake();
          }
        })) {
    backend_.reader.require(Subject::of(id_));
  }

  Piece next() override {
    const Clock::time_point now = Clock::now();
    const Clock::time_point due = looked_at_ + (is_changed_ ? kShortestPause : kLongestPause);
    if (now < due) {
      return {.look_again = std::chrono::ceil<std::chrono::milliseconds>(due - now)};
    }
    is_changed_ = false;
    looked_at_ = now;
    const Experiment experiment = backend_.experiment(id_);
    std::string text = spec::dump_json(spec::show_experiment(experiment));
    if (std::exchange(last_text_, text) == text) {
      return {.look_again = kLongestPause};
    }
    return {fmt::format("event: experiment\ndata: {}\n\n", text), is_finished(experiment.state)};
  }

 private:
  const Backend& backend_;
  ExperimentId id_;
  std::atomic<bool> is_changed_ = true;
  Clock::time_point looked_at_;
  std::string last_text_;
  os::Subscription changes_;
};

spec::Json changed(const Call& call, const control::CampaignEdit& edit) {
  Experiment experiment = call.backend.controller.change(*call.experiment, edit);
  experiment.best = call.backend.reader.find(experiment.id).value().best;
  return spec::show_experiment(experiment);
}

/// For what lets its jobs start again.
void require_right_to_queue(const Membership& membership, const Experiment& experiment) {
  membership.require(experiment.team);
  if (is_disabled(membership.roster(), experiment.user)) {
    throw conflict(fmt::format("experiment {} is {}'s, who is disabled", name_of(experiment.id),
                               experiment.user));
  }
}

net::Response list_response(const Call& call, std::vector<Experiment>& experiments) {
  call.backend.controller.explain(experiments);
  spec::Json list = spec::Json::array();
  for (const Experiment& experiment : experiments) {
    list.push_back(spec::show_experiment(experiment));
  }
  return json_response(list);
}

/// A page by its offset, with the count of all. Unlike a cursor, that reads a little of each.
net::Response counted_page(const Call& call, const spec::Value& query) {
  const store::Page page = page_from(query);
  if (page.after) {
    throw invalid("cursor does not go with offset or search");
  }
  const std::size_t offset = offset_from(query);
  const spec::Value* const search = member_of(query, "search");
  std::vector<ExperimentId> ids;
  std::vector<Experiment> experiments;
  call.backend.reader.read([&](store::Database& database) {
    ids = store::search_experiments(database, filter_from(query),
                                    search == nullptr ? "" : search->text);
    if (page.newest_first) {
      std::ranges::reverse(ids);
    }
    experiments.clear();
    for (std::size_t at = offset; at < std::min(offset + page.limit, ids.size()); ++at) {
      Experiment& found =
          experiments.emplace_back(store::select_experiment(database, ids[at]).value());
      found.best = store::select_best(database, found);
    }
  });
  net::Response response = list_response(call, experiments);
  tell_total(response, ids.size());
  return response;
}

}  // namespace

net::Response list_experiments(const Call& call) {
  const spec::Value query = call.query();
  if (member_of(query, "offset") != nullptr || member_of(query, "search") != nullptr) {
    return counted_page(call, query);
  }
  store::Page page = page_from(query);
  const std::size_t wanted = page.limit++;
  std::vector<Experiment> experiments =
      call.backend.reader.list_experiments(filter_from(query), page);
  const bool has_more = experiments.size() > wanted;
  experiments.resize(std::min(experiments.size(), wanted));
  net::Response response = list_response(call, experiments);
  if (has_more) {
    link_next_page(response, call.request, number_of(experiments.back().id));
  }
  return response;
}

net::Response get_experiment(const Call& call) {
  return json_response(spec::show_experiment(call.backend.experiment(*call.experiment)));
}

net::Response watch_experiment(const Call& call) {
  return {.headers = {{"Content-Type", "text/event-stream"}, {"Cache-Control", "no-store"}},
          .stream = std::make_unique<ExperimentEvents>(call)};
}

net::Response update_experiment(const Call& call) {
  const spec::Value body = call.body();
  const std::vector<spec::Value>& changes = body.as_record(
      {"parallel", "deadline", "estimate", "min_workers", "stop_at_deadline", "fail_fast"});
  return json_response(changed(call, [&](control::Campaign& campaign, Time now) {
    Rules rules = campaign.record().rules;
    spec::apply_rules(rules, changes, now);
    campaign.set_rules(rules);
  }));
}

net::Response cancel_experiment(const Call& call) {
  const bool force = only_flag(call, "force");
  return json_response(changed(call, [&](control::Campaign& campaign, Time now) {
    campaign.cancel(call.caller.user == campaign.record().user ? Reason::user : Reason::admin,
                    force, now);
  }));
}

net::Response pause_experiment(const Call& call) {
  const spec::Value body = call.body();
  body.as_record({"restart", "hold"});
  const bool restart = flag_in(body, "restart");
  const bool holds = flag_in(body, "hold");
  if (restart && holds) {
    throw invalid("hold is only for the jobs that wait, so it does not go with restart");
  }
  return json_response(changed(call, [&](control::Campaign& campaign, Time now) {
    if (holds) {
      campaign.hold(now);
    } else {
      campaign.pause(restart, now);
    }
  }));
}

net::Response resume_experiment(const Call& call) {
  const Membership membership(call);
  return json_response(changed(call, [&](control::Campaign& campaign, Time now) {
    require_right_to_queue(membership, campaign.record());
    campaign.resume(now);
  }));
}

net::Response retry_experiment(const Call& call) {
  const spec::Value body = call.body();
  body.as_record({"from", "cancelled"});
  control::Rerun rerun{.takes_cancelled = flag_in(body, "cancelled")};
  if (const spec::Value* from = member_of(body, "from")) {
    rerun.from = from->as_text();
  }
  const Membership membership(call);
  std::int64_t count = 0;
  std::int64_t left_before = 0;
  spec::Json shown = changed(call, [&](control::Campaign& campaign, Time now) {
    require_right_to_queue(membership, campaign.record());
    left_before = campaign.record().left();
    count = campaign.retry(rerun, now);
  });
  // With them come those that their failure had cancelled.
  shown["retried"] = std::max(count, spec::read_experiment(shown).left() - left_before);
  return json_response(shown);
}

net::Response approve_experiment(const Call& call) {
  return json_response(changed(call, [&](control::Campaign& campaign, Time now) {
    campaign.approve(call.caller.user, now);
  }));
}

net::Response get_pool(const Call& call) {
  return json_response(spec::encode(call.backend.controller.pool()));
}

}  // namespace corq::api
