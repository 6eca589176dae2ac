// The C++ library's threads, with a check that is let go of before its use.
#include <cassert>
#include <condition_variable>
#include <iostream>
#include <memory>
#include <mutex>
#include <thread>

struct Queue {
  std::mutex lock;
  std::condition_variable changed;
  int items = 0;

  bool has_any() {
    std::lock_guard guard(lock);
    return items > 0;
  }

  void take() {
    std::lock_guard guard(lock);
    assert(items-- > 0); // BUG: assertion
  }
};

int main() {
  auto queue = std::make_shared<Queue>();
  std::thread consumer([queue] {
    {
      std::unique_lock guard(queue->lock);
      queue->changed.wait(guard, [&] { return queue->items > 0; });
    }
    std::cout << "consumer\n";
    queue->take();
  });
  {
    std::lock_guard guard(queue->lock);
    queue->items = 2;
  }
  queue->changed.notify_one();
  std::cout << "producer\n";
  queue->take();
  if (queue->has_any())
    queue->take();
  consumer.detach();
}
