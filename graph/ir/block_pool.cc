#include "graph/ir/block_pool.h"

#include <algorithm>
#include <utility>

#include "absl/base/config.h"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace opforge {

void* BlockPool::Allocate() {
  void** word = free_;
  if (word != nullptr) {
    free_ = static_cast<void**>(*word);
    ASAN_UNPOISON_MEMORY_REGION(word, words_ * sizeof(void*));
  } else {
    if (next_ == end_) {
      // A small graph stays small, and no chunk is so large as to be mapped.
      const size_t size =
          words_ * (size_t{8} << std::min<size_t>(chunks_.size(), 5));
      next_ =
          chunks_.emplace_back(std::make_unique_for_overwrite<void*[]>(size))
              .get();
      end_ = next_ + size;
    }
    word = std::exchange(next_, next_ + words_);
  }
  *word = this;
  return word + 1;
}

void BlockPool::Free(void* block) {
  void** word = static_cast<void**>(block) - 1;
  BlockPool& pool = *static_cast<BlockPool*>(*word);
  *word = std::exchange(pool.free_, word);
  ASAN_POISON_MEMORY_REGION(block, (pool.words_ - 1) * sizeof(void*));
}

}  // namespace opforge
