#ifndef OPFORGE_GRAPH_BASE_HASH_TABLE_H_
#define OPFORGE_GRAPH_BASE_HASH_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graph/base/require_cxx20.h"

#pragma GCC visibility push(default)

namespace opforge {

// An Abseil hash table that survives a failed allocation. Abseil's own are not
// exception-safe: one that fails to grow, or to copy an entry, corrupts the
// heap when it is destroyed. So this one grows by moving into a new table
// before Abseil would, and takes entries that are already made. Copying a whole
// table is safe only while it is empty.
template <typename Table>
class HashTable : protected Table {
 public:
  using Table::begin;
  using Table::clear;
  using Table::contains;
  using Table::empty;
  using Table::end;
  using Table::erase;
  using Table::extract;
  using Table::find;
  using Table::size;

  void reserve(size_t count) {
    // Abseil grows a table that is over 25/32 full, or has under 17 slots.
    if (count * 4 > Table::capacity() * 3) Grow(count);
  }

 private:
  [[gnu::noinline]] void Grow(size_t count) {
    Table larger(std::max<size_t>(count * 4 / 3 + 1, 31));
    larger.merge(static_cast<Table&>(*this));
    Table::swap(larger);
  }
};

template <typename K>
class HashSet : public HashTable<absl::flat_hash_set<K>> {
 public:
  auto insert(K key) {
    this->reserve(this->size() + 1);
    return absl::flat_hash_set<K>::insert(std::move(key));
  }
};

// `Rest` are a hash and an equality.
template <typename K, typename V, typename... Rest>
class HashMap : public HashTable<absl::flat_hash_map<K, V, Rest...>> {
 public:
  // `arguments` are moved, or copied without allocating.
  template <typename... Arguments>
  auto try_emplace(K key, Arguments&&... arguments) {
    this->reserve(this->size() + 1);
    return absl::flat_hash_map<K, V, Rest...>::try_emplace(
        std::move(key), std::forward<Arguments>(arguments)...);
  }
  V& operator[](K key) { return try_emplace(std::move(key)).first->second; }
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_HASH_TABLE_H_
