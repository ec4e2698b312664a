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

// An Abseil hash table that survives a failed allocation. Abseil's own tables
// are not exception-safe: one that fails to grow, or to copy an entry, corrupts
// the heap when it is destroyed. The standard library's are safe, but take up
// to three times as long.
//
// So Abseil never gets to grow this table. It is moved into a larger one before
// it has taken as many entries as were reserved, and it takes only entries that
// are already made. Copying a whole table is safe only while it is empty.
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
    // An erased entry may still take up its slot.
    const size_t erased = num_inserted_ - std::min(num_inserted_, size());
    if (count + erased > RoomIn(*this)) MoveToTableFor(std::max(count, size()));
  }

 protected:
  // `add` inserts one entry unless its key is there, as Abseil's methods do.
  template <typename Add>
  auto Insert(Add add) {
    if (num_inserted_ >= RoomIn(*this)) MoveToTableFor(size() + size() / 2 + 1);
    auto result = add();
    if (result.second) ++num_inserted_;
    return result;
  }

 private:
  // Abseil's manual gives its greatest load as 7/8.
  static size_t RoomIn(const Table& table) { return table.capacity() * 3 / 4; }

  [[gnu::noinline]] void MoveToTableFor(size_t count) {
    // Only the constructor allocates, and a failure there destroys nothing.
    Table larger(std::max<size_t>(count * 4 / 3 + 1, 31));
    larger.reserve(RoomIn(larger));
    larger.merge(static_cast<Table&>(*this));
    Table::swap(larger);
    num_inserted_ = size();
  }

  // Since the table was last moved to a new one.
  size_t num_inserted_ = 0;
};

template <typename K>
class HashSet : public HashTable<absl::flat_hash_set<K>> {
 public:
  auto insert(K key) {
    return this->Insert(
        [&] { return absl::flat_hash_set<K>::insert(std::move(key)); });
  }
};

// `Rest` are a hash and an equality.
template <typename K, typename V, typename... Rest>
class HashMap : public HashTable<absl::flat_hash_map<K, V, Rest...>> {
 public:
  // `arguments` are moved, or copied without allocating.
  template <typename... Arguments>
  auto try_emplace(K key, Arguments&&... arguments) {
    return this->Insert([&] {
      return absl::flat_hash_map<K, V, Rest...>::try_emplace(
          std::move(key), std::forward<Arguments>(arguments)...);
    });
  }
  V& operator[](K key) { return try_emplace(std::move(key)).first->second; }
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_BASE_HASH_TABLE_H_
