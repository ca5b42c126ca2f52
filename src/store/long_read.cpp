#include "store/long_read.h"

#include <condition_variable>
#include <mutex>

namespace corq::store {
namespace {

class Turn {
 public:
  Turn() {
    std::unique_lock lock(mutex);
    ended.wait(lock, [] { return taken < kMostAtOnce; });
    ++taken;
  }

  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::lock_guard lock(mutex);
    --taken;
    ended.notify_one();
  }

 private:
  static constexpr int kMostAtOnce = 2;
  static inline std::mutex mutex;
  static inline std::condition_variable ended;
  static inline int taken = 0;
};

}  // namespace

void read_in_turn(Reader& reader, const std::function<void(Database&)>& look) {
  const Turn turn;
  reader.read(look);
}

}  // namespace corq::store
