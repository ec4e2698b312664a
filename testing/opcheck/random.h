#ifndef OPFORGE_TESTING_OPCHECK_RANDOM_H_
#define OPFORGE_TESTING_OPCHECK_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace opforge::opcheck {

// SplitMix64. The standard distributions differ between libraries, and a seed
// has to give the same cases everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  // From 0 to `count - 1`.
  int Below(size_t count) { return static_cast<int>(Next() % count); }
  // Both ends included.
  int Between(int least, int most) { return least + Below(most - least + 1); }
  bool OneIn(int count) { return Below(count) == 0; }

  template <typename T>
  T Pick(std::initializer_list<T> items) {
    return items.begin()[Below(items.size())];
  }
  template <typename T>
  const T& Pick(const std::vector<T>& items) {
    return items[Below(items.size())];
  }

 private:
  uint64_t state_;
};

}  // namespace opforge::opcheck

#endif  // OPFORGE_TESTING_OPCHECK_RANDOM_H_
