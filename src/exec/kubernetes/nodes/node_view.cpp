#include "exec/kubernetes/nodes/node_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "exec/kubernetes/api/fields.h"
#include "exec/kubernetes/api/json_slices.h"
#include "exec/kubernetes/api/quiet_thread.h"
#include "exec/kubernetes/api/watcher.h"
#include "exec/kubernetes/nodes/node_ledger.h"
#include "os/log.h"
#include "spec/kubernetes_config.h"

namespace corq::exec::kubernetes {
namespace {

using spec::Json;

/// A kubelet reports this often, so after an outage it needs as long to say that it is well.
constexpr Duration kKubeletPeriod = std::chrono::seconds(10);

constexpr const char* kNodes = "/api/v1/nodes";

Time time_now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

Collection other_pods(const std::string& installation) {
  return {.path = "/api/v1/pods",
          .label_selector = fmt::format("{}!={}", kInstallationLabel, installation),
          .field_selector = "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!="};
}

Json pod_spec_of(const spec::KubernetesConfig& config) {
  return config.pod_template.empty() ? Json()
                                     : field_at(spec::parse_json(config.pod_template), {"spec"});
}

/// How one of the two watches stands.
struct Feed {
  bool has_listed = false;
  std::optional<std::string> outage;
};

}  // namespace

class NodeView::State {
 public:
  State(const Client& client, const spec::KubernetesConfig& config, const std::string& installation)
      : client_(client.branch()),
        pod_spec_(pod_spec_of(config)),
        calm_(std::min(config.node_patience, kKubeletPeriod)),
        ledger_(config.node_patience),
        node_watcher_(client_, {.path = kNodes}, node_handlers()),
        pod_watcher_(client_, other_pods(installation), pod_handlers()) {}

  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { stop(); }

  bool wait_until_complete(Duration longest) {
    std::unique_lock lock(mutex_);
    news_.wait_for(lock, longest, [&] { return is_complete() || is_stopped_; });
    return is_complete();
  }

  std::vector<Node> nodes() {
    const std::lock_guard lock(mutex_);
    return is_complete() ? ledger_.nodes() : std::vector<Node>();
  }

  std::optional<std::string> why_unreachable() {
    const std::lock_guard lock(mutex_);
    const std::optional<std::string>& outage =
        node_feed_.outage ? node_feed_.outage : pod_feed_.outage;
    if (outage || is_complete()) {
      return outage;
    }
    return fmt::format("the API server {} has not listed its nodes and pods yet", client_.server());
  }

  void report_to(NodeSink on_change, LossSink on_loss) {
    on_change_ = std::move(on_change);
    on_loss_ = std::move(on_loss);
    reporter_ = start_quiet_thread([this] { keep_reporting(); });
    judge_ = start_quiet_thread([this] { keep_judging(); });
  }

  void stop() {
    change([&] { is_stopped_ = true; });
    client_.interrupt();
    for (std::thread* thread : {&reporter_, &judge_}) {
      if (thread->joinable()) {
        thread->join();
      }
    }
  }

  void hold(ReplicaKey key, const Placement& placement) {
    change([&] { ledger_.hold(key, placement); });
  }

  void release(ReplicaKey key) {
    change([&] { ledger_.release(key); });
  }

  void set_pod(const Json& pod, bool is_listed) {
    const std::string& node = text_at(pod, {"spec", "nodeName"});
    const std::string& uid = text_at(pod, {"metadata", "uid"});
    const std::string& phase = text_at(pod, {"status", "phase"});
    if (node.empty() || phase == "Succeeded" || phase == "Failed") {
      remove_pod(uid);
      return;
    }
    const Amounts requests = requests_of(pod);
    change([&] { ledger_.set_pod(uid, node, requests, is_listed); });
  }

  void remove_pod(const std::string& uid) {
    change([&] { ledger_.remove_pod(uid); });
  }

 private:
  bool is_complete() const { return node_feed_.has_listed && pod_feed_.has_listed; }

  template <typename Change>
  void change(const Change& make) {
    const std::lock_guard lock(mutex_);
    make();
    has_news_ = true;
    news_.notify_all();
  }

  WatchHandlers handlers_for(Feed& feed, void (NodeLedger::*begin)(), void (NodeLedger::*end)()) {
    WatchHandlers handlers;
    handlers.list_begun = [this, begin] { change([&] { (ledger_.*begin)(); }); };
    handlers.list_completed = [this, &feed, end] {
      change([&] {
        (ledger_.*end)();
        feed.has_listed = true;
      });
    };
    handlers.connected = [this, &feed] {
      change([&] {
        if (std::exchange(feed.outage, std::nullopt)) {
          judge_from_ = time_now() + calm_;
        }
      });
    };
    handlers.disconnected = [this, &feed](const std::string& why) {
      change([&] { feed.outage = why; });
    };
    return handlers;
  }

  WatchHandlers node_handlers() {
    WatchHandlers handlers =
        handlers_for(node_feed_, &NodeLedger::begin_nodes, &NodeLedger::end_nodes);
    handlers.changed = [this](const Json& node) {
      NodeFacts facts = read_node(node, pod_spec_);
      change([&] { ledger_.set_node(std::move(facts), time_now()); });
    };
    handlers.deleted = [this](const Json& node) {
      change([&] { ledger_.remove_node(text_at(node, {"metadata", "name"})); });
    };
    return handlers;
  }

  WatchHandlers pod_handlers() {
    WatchHandlers handlers =
        handlers_for(pod_feed_, &NodeLedger::begin_pods, &NodeLedger::end_pods);
    handlers.changed = [this](const Json& pod) { set_pod(pod, true); };
    handlers.deleted = [this](const Json& pod) { remove_pod(text_at(pod, {"metadata", "uid"})); };
    return handlers;
  }

  void keep_reporting() {
    while (await_news()) {
      const std::lock_guard turn(sinks_mutex_);
      report_changes();
    }
  }

  bool await_news() {
    std::unique_lock lock(mutex_);
    news_.wait(lock, [&] { return is_stopped_ || (has_news_ && is_complete()); });
    has_news_ = false;
    return !is_stopped_;
  }

  void report_changes() {
    std::unique_lock lock(mutex_);
    std::vector<Node> changes = ledger_.take_changes();
    lock.unlock();
    for (Node& node : changes) {
      on_change_(std::move(node));
    }
  }

  /// It has a thread of its own, since the API server may be slow to answer.
  void keep_judging() {
    while (const std::optional<std::string> name = await_suspect()) {
      if (const std::optional<std::string> why = verdict_on(*name)) {
        os::log::warn(*why);
        const std::lock_guard turn(sinks_mutex_);
        // The scheduler must know of the node's state before it places the node's jobs anew.
        report_changes();
        on_loss_(*name, *why);
      }
    }
  }

  std::optional<std::string> await_suspect() {
    std::unique_lock lock(mutex_);
    while (!is_stopped_) {
      const std::optional<Suspect> suspect =
          is_complete() && !node_feed_.outage ? ledger_.first_suspect() : std::nullopt;
      if (!suspect) {
        news_.wait(lock);
      } else if (const Time due = std::max(suspect->due, judge_from_); time_now() < due) {
        news_.wait_until(lock, due);
      } else {
        return suspect->name;
      }
    }
    return std::nullopt;
  }

  /// A watch that has gone silent looks like one without news, so the API server is asked anew.
  std::optional<std::string> verdict_on(const std::string& name) {
    try {
      const std::optional<NodeFacts> fresh = look_up(name);
      const std::lock_guard lock(mutex_);
      return ledger_.judge(name, fresh, time_now());
    } catch (const std::runtime_error&) {
      change([&] { judge_from_ = time_now() + calm_; });
      return std::nullopt;
    }
  }

  /// As a list, which needs no right beyond the watch's. Throws if there is no telling.
  std::optional<NodeFacts> look_up(const std::string& name) const {
    const Answer answer = client_.get(kNodes, {{"fieldSelector", "metadata.name=" + name}});
    if (!answer.is_ok() || member_slice(answer.body, "kind") != R"("NodeList")") {
      throw std::runtime_error(answer.message);
    }
    const std::vector<std::string_view> found = item_slices(member_slice(answer.body, "items"));
    return found.empty() ? std::nullopt
                         : std::optional(read_node(parse_object(found.front()), pod_spec_));
  }

  const Client client_;
  const Json pod_spec_;
  const Duration calm_;

  std::mutex mutex_;
  std::condition_variable news_;
  NodeLedger ledger_;
  Feed node_feed_;
  Feed pod_feed_;
  Time judge_from_;
  bool has_news_ = false;
  bool is_stopped_ = false;

  std::mutex sinks_mutex_;
  NodeSink on_change_;
  LossSink on_loss_;
  std::thread reporter_;
  std::thread judge_;

  // Last, since their threads use all of the above.
  Watcher node_watcher_;
  Watcher pod_watcher_;
};

NodeView::NodeView(const Client& client, const spec::KubernetesConfig& config,
                   const std::string& installation)
    : state_(std::make_unique<State>(client, config, installation)) {}

NodeView::~NodeView() = default;

bool NodeView::wait_until_complete(Duration longest) const {
  return state_->wait_until_complete(longest);
}

std::vector<Node> NodeView::nodes() const {
  return state_->nodes();
}

std::optional<std::string> NodeView::why_unreachable() const {
  return state_->why_unreachable();
}

void NodeView::report_to(NodeSink on_change, LossSink on_loss) {
  state_->report_to(std::move(on_change), std::move(on_loss));
}

void NodeView::stop() {
  state_->stop();
}

void NodeView::hold(ReplicaKey key, const Placement& placement) {
  state_->hold(key, placement);
}

void NodeView::release(ReplicaKey key) {
  state_->release(key);
}

void NodeView::add_leftover(const spec::Json& pod) {
  state_->set_pod(pod, false);
}

void NodeView::remove_leftover(const std::string& uid) {
  state_->remove_pod(uid);
}

}  // namespace corq::exec::kubernetes
