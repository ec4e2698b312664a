#ifndef OPFORGE_GRAPH_IR_BLOCK_POOL_H_
#define OPFORGE_GRAPH_IR_BLOCK_POOL_H_

#include <cstddef>
#include <memory>
#include <vector>

namespace opforge {

// Gives out blocks of one size, for a graph's nodes or its values. There are
// thousands of those, and they are too large for malloc's quick path. It must
// outlive its blocks, which are aligned like a pointer.
class BlockPool {
 public:
  explicit BlockPool(size_t bytes)
      : words_(1 + (bytes + sizeof(void*) - 1) / sizeof(void*)) {}
  // Blocks point back at it.
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;

  void* Allocate();
  static void Free(void* block);

 private:
  // Each block comes after one word, which points at the pool while the block
  // is in use, and at the next free block's word otherwise.
  size_t words_;
  void** free_ = nullptr;
  // What is left of the newest chunk.
  void** next_ = nullptr;
  void** end_ = nullptr;
  std::vector<std::unique_ptr<void*[]>> chunks_;
};

}  // namespace opforge

#endif  // OPFORGE_GRAPH_IR_BLOCK_POOL_H_
