#ifndef OPFORGE_SHAPE_INFER_COSTS_AMOUNTS_H_
#define OPFORGE_SHAPE_INFER_COSTS_AMOUNTS_H_

// Sums and maxima of costs. They are Polynomials, since a sum over a whole
// graph may be longer than a Dim can be.

#include <vector>

#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim_expr.h"
#include "graph/ir/node.h"
#include "shape_infer/costs.h"

namespace opforge {

Amount ToAmount(const Polynomial& sum);

// Its value at middling sizes, by which formulas are put in order.
double TypicalValue(const Polynomial& sum);

// The greatest of many sums. It keeps only those that no other provably
// reaches.
class Peak {
 public:
  struct Candidate {
    Polynomial sum;
    const Node* node;
  };

  void Add(const Polynomial& sum, const Node* node);
  absl::Span<const Candidate> candidates() const { return candidates_; }
  Amount ToAmount() const;

 private:
  std::vector<Candidate> candidates_;
  bool overflowed_ = false;
};

// Finds upper bounds of products, under the facts as they stand.
class ProductBounds {
 public:
  // A bound on `batch*seq` or on `past + seq` is tighter than those of its
  // parts, so such sides of `facts` are tried as factors.
  explicit ProductBounds(absl::Span<const Condition> facts);

  // Gives `dim` itself if it has no bound.
  Dim UpperBound(Dim dim);

 private:
  Dims factors_;
  HashMap<Dim, Dim> found_;
};

}  // namespace opforge

#endif  // OPFORGE_SHAPE_INFER_COSTS_AMOUNTS_H_
