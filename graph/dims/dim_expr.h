#ifndef OPFORGE_GRAPH_DIMS_DIM_EXPR_H_
#define OPFORGE_GRAPH_DIMS_DIM_EXPR_H_

// The inside of a symbolic Dim, for the code that rewrites dims.
//
// Rewriting always ends, because this folder is built in levels. A level calls
// only itself and the levels before it, and wherever it calls itself, the
// measure in this table gets smaller. Keep it so: in particular, nothing before
// level 6 may apply a learned replacement, as those can form a cycle.
//
//   1. Intern and Polynomial (dim_expr.cc) have no recursion.
//   2. BoundsOf (dim_bounds.cc) uses up a budget of steps, or else goes on to
//      an operand, which is a smaller expression.
//   3. Sums, products and division by a constant (polynomial_math.cc) leave
//      fewer nested divisions, or else a smaller divisor.
//   4. ProveAsWritten (condition.cc) turns a broadcast into equalities, and an
//      equality into bounds.
//   5. Min, Max, BroadcastOf and division by a dim (dim.cc) have no recursion.
//   6. Resolve and Prove (dim_resolve.cc) stop at a fixed depth, and visit each
//      expression once while the facts stay the same.
//   7. Learning from a condition (dim_facts.cc) stops at a fixed depth.

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "graph/dims/dim.h"

#pragma GCC visibility push(default)

namespace opforge {

class DimTable;

// What a symbolic Dim points at. Expressions are canonical and interned: a sum
// of products of atoms, where an atom is any other kind.
struct DimExpr {
  enum class Kind : uint8_t {
    kSymbol,
    kFloorDiv,  // Numerator, divisor.
    kMin,
    kMax,
    kBroadcast,
    kProduct,  // Atoms, oldest first, with repeats.
    kSum,      // The constant, then a coefficient and a monomial for each term.
    // An element of a float tensor, which is never a size nor part of another
    // expression. It has a numerator and a divisor. A third operand, if there
    // is one, is the largest whole number that a float had to hold on the way
    // to this element; see graph/evaluation/narrow_types.h.
    kFraction,
  };

  DimTable* table = nullptr;
  Kind kind = Kind::kSymbol;
  // Whether it mentions a symbol that inference made up.
  bool invented = false;
  // Whether it is a symbol that the table named. Such a symbol may be given out
  // again; see DimTable::ReclaimNames.
  bool generated = false;
  // A symbol that was made up inside a loop may change with each iteration.
  // This is the greatest number of loops around any symbol that it mentions.
  int loop_depth = 0;
  // Order of creation, which is the canonical order.
  int id = 0;
  // Nodes in its tree.
  int size = 1;
  // One hashed bit for each symbol that it mentions.
  uint64_t symbol_bits = 0;
  Dims operands;

  // Only a symbol has these three. Its name may be any text, such as "batch
  // size", and expressions spell it as the identifier, "batch_size".
  std::string name;
  std::string identifier;
  // The bounds that hold before any fact is learned: a size is at least 0.
  Interval nature;

  // What inference has learned about it. DimTable::Rollback undoes this.
  struct Facts {
    Interval range;
    // An equal dim, which DimTable::Resolve puts in its place.
    Dim replacement;
    // Only for a symbol: a dim that it does not exceed.
    Dim at_most;
    // It is a multiple of this.
    int64_t modulus = 1;
  };
  mutable Facts facts;

  // Cached answers, which are good while the table stays at the same epoch.
  mutable int64_t bounds_epoch = -1;
  mutable Interval bounds;
  mutable int64_t resolved_epoch = -1;
  mutable Dim resolved;
};

inline bool IsKind(Dim dim, DimExpr::Kind kind) {
  return dim.is_symbolic() && dim.expr()->kind == kind;
}

// Whether it mentions a symbol that inference made up, so that the inputs'
// sizes alone do not give it.
inline bool IsInvented(Dim dim) {
  return dim.is_symbolic() && dim.expr()->invented;
}

// Whether the facts say that `dim` is a multiple of `divisor`.
inline bool IsKnownMultiple(Dim dim, int64_t divisor) {
  return dim.is_symbolic() && dim.expr()->facts.modulus % divisor == 0;
}

// The canonical order of operands: older ones first, and a constant last.
inline bool Precedes(Dim a, Dim b) {
  return a.is_symbolic() && (!b.is_symbolic() || a.expr()->id < b.expr()->id);
}

// Whether `part` is `whole` or occurs in it.
bool Mentions(Dim whole, Dim part);

// Calls `visit` on each occurrence of a symbol.
void ForEachSymbol(Dim dim, absl::FunctionRef<void(const DimExpr&)> visit);

// `expr` built again from other operands.
Dim Rebuild(const DimExpr& expr, absl::FunctionRef<Dim(Dim)> map_operand);

// `dim` with each symbol replaced.
Dim Substitute(Dim dim, absl::FunctionRef<Dim(const DimExpr&)> value_of);

// A known dim, taken apart to be worked on.
struct Polynomial {
  struct Term {
    // For emplace_back: copying a term that was just written stalls the CPU.
    Term(int64_t coefficient, const DimExpr* monomial)
        : coefficient(coefficient), monomial(monomial) {}

    int64_t coefficient;
    const DimExpr* monomial;
  };

  Polynomial() = default;
  explicit Polynomial(Dim dim);

  // `scale` times this.
  Polynomial Scaled(int64_t scale) const;
  // Adds `scale` times `other`.
  void Add(const Polynomial& other, int64_t scale = 1);
  void AddTerm(int64_t coefficient, const DimExpr* monomial);
  // The greatest common divisor of the coefficients; 0 if there are none.
  int64_t Content() const;
  // Unknown if it overflowed or grew too large.
  Dim ToDim() const;

  int64_t constant = 0;
  // Oldest monomial first; no coefficient is 0.
  absl::InlinedVector<Term, 4> terms;
  bool overflowed = false;
};

// A symbolic dim as `scale * base + offset`. Facts are kept about `base`, so
// that `2*n <= 8` also tells of `n + 1`.
struct Affine {
  static std::optional<Affine> Of(Dim dim);

  int64_t scale;
  const DimExpr* base;
  int64_t offset;
};

// The atoms of a monomial.
Dims FactorsOf(const DimExpr* monomial);
// The product of `atoms`, which are in canonical order.
Dim MonomialOf(const Dims& atoms);

// Python's // on constants, where `b` is not 0 and the result fits.
constexpr int64_t FloorDivide(int64_t a, int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}
constexpr int64_t CeilDivide(int64_t a, int64_t b) {
  return a / b + (a % b != 0 && (a < 0) == (b < 0) ? 1 : 0);
}

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_DIMS_DIM_EXPR_H_
