#pragma once

namespace corq::monitor {

class Accountant;
class ChangeFeed;
class ClusterWatch;
class Flow;
class IdleClock;
class Notifier;
class Readings;
class SampleHistory;
class Sampler;

/// What the routes use of monitoring. Each includes only the parts that it needs.
struct Parts {
  Readings* readings = nullptr;
  SampleHistory* history = nullptr;
  IdleClock* idle_clock = nullptr;
  Sampler* sampler = nullptr;       ///< Null on Kubernetes, and where monitoring is off.
  ClusterWatch* cluster = nullptr;  ///< Only on Kubernetes.
  Accountant* accountant = nullptr;
  Flow* flow = nullptr;
  Notifier* notifier = nullptr;
  ChangeFeed* changes = nullptr;
};

}  // namespace corq::monitor
