#ifndef OPFORGE_GRAPH_DIMS_IMPLICATION_H_
#define OPFORGE_GRAPH_DIMS_IMPLICATION_H_

#include <cstddef>

#include "absl/types/span.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim_table.h"

namespace opforge {

// Takes some conditions as facts for as long as it lives.
class Supposition {
 public:
  Supposition(DimTable& table, absl::Span<const Condition> conditions);
  Supposition(const Supposition&) = delete;
  Supposition& operator=(const Supposition&) = delete;
  ~Supposition() { table_.Rollback(checkpoint_); }

  // Whether one of them was refuted by the facts before it, and so left out.
  bool is_refuted() const { return is_refuted_; }

 private:
  DimTable& table_;
  size_t checkpoint_;
  bool is_refuted_ = false;
};

// Whether `conclusion` holds wherever the premises and the table's facts do. It
// takes longer than Prove, and also follows chains such as a <= b and b <= c.
bool Implies(DimTable& table, absl::Span<const Condition> premises,
             const Condition& conclusion);

}  // namespace opforge

#endif  // OPFORGE_GRAPH_DIMS_IMPLICATION_H_
