#ifndef OPFORGE_GRAPH_DIMS_CONDITION_H_
#define OPFORGE_GRAPH_DIMS_CONDITION_H_

#include <cstdint>
#include <string>

#include "graph/dims/dim.h"

#pragma GCC visibility push(default)

namespace opforge {

// A statement about two dims.
struct Condition {
  enum class Relation : uint8_t {
    kEqual,
    kNotEqual,
    kLessEqual,
    kBroadcastable,  // Equal, or either is 1.
    kBroadcastsTo,   // Equal, or `left` is 1.
  };

  // A Python expression, such as "seq <= 512".
  std::string ToString() const;

  friend bool operator==(const Condition&, const Condition&) = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Condition& condition) {
    return Hash::combine(std::move(hash), condition.relation, condition.left,
                         condition.right);
  }

  Relation relation;
  Dim left;
  Dim right;
};

inline Condition Equal(Dim a, Dim b) {
  return {Condition::Relation::kEqual, a, b};
}
inline Condition NotEqual(Dim a, Dim b) {
  return {Condition::Relation::kNotEqual, a, b};
}
inline Condition LessEqual(Dim a, Dim b) {
  return {Condition::Relation::kLessEqual, a, b};
}
inline Condition Less(Dim a, Dim b) {
  return b.is_constant() ? LessEqual(a, b - 1) : LessEqual(a + 1, b);
}
inline Condition Divisible(Dim a, Dim divisor) {
  return Equal(FloorMod(a, divisor), 0);
}
inline Condition Broadcastable(Dim a, Dim b) {
  return {Condition::Relation::kBroadcastable, a, b};
}
inline Condition BroadcastsTo(Dim from, Dim to) {
  return {Condition::Relation::kBroadcastsTo, from, to};
}

enum class Truth : uint8_t { kNo, kYes, kUnknown };

// Whether `condition` holds at every size that the facts learned so far allow
// (kYes), or at none (kNo). It learns nothing. Dims of two different graphs
// cannot be compared, so the answer for them is kUnknown.
Truth Prove(const Condition& condition);
// The same, without first resolving the two dims. It is for the arithmetic in
// this folder, which resolving itself calls.
Truth ProveAsWritten(const Condition& condition);

inline bool Holds(const Condition& condition) {
  return Prove(condition) == Truth::kYes;
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_DIMS_CONDITION_H_
