#ifndef OPFORGE_SHAPE_INFER_ENGINE_TWIN_FINDER_H_
#define OPFORGE_SHAPE_INFER_ENGINE_TWIN_FINDER_H_

#include <array>
#include <cstdint>
#include <optional>

#include "graph/ir/node.h"
#include "shape_infer/engine/knowledge.h"

namespace opforge {

// Two nodes are twins if they have the same op and attributes, and the same is
// known of their inputs. Under the same facts, a rule gives both the same
// result. Models repeat their blocks, so most nodes have an earlier twin.
class TwinFinder {
 public:
  struct Key {
    friend bool operator==(const Key&, const Key&) = default;

    uint64_t hash = 0;
    // DimTable::epoch(), or -1 if no fact can bear on the node's inputs.
    int64_t epoch = -1;
  };

  TwinFinder(ValueStates& states, const DimTable& table)
      : states_(states), table_(table) {}

  // Gives nothing for a node that must be inferred by itself.
  std::optional<Key> KeyOf(const Node& node);
  // Gives what is known of the output of an earlier twin, or null.
  const Knowledge* Find(const Node& node, Key key);
  // `node` was just inferred, and added no fact, symbol or diagnostic.
  void Add(const Node& node, Key key) { EntryFor(key) = {&node, key}; }

 private:
  struct Entry {
    const Node* node = nullptr;
    Key key;
  };
  static constexpr int kIndexBits = 9;

  Entry& EntryFor(Key key) { return entries_[key.hash >> (64 - kIndexBits)]; }

  ValueStates& states_;
  const DimTable& table_;
  // A newer node takes the place of an older one.
  std::array<Entry, 1 << kIndexBits> entries_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_ENGINE_TWIN_FINDER_H_
