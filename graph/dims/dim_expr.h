#ifndef OPFORGE_GRAPH_DIMS_DIM_EXPR_H_
#define OPFORGE_GRAPH_DIMS_DIM_EXPR_H_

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
    // Numerator, divisor: a float element that need not be whole. It is never a
    // size, nor part of another expression.
    kFraction,
  };

  DimTable* table = nullptr;
  Kind kind = Kind::kSymbol;
  // Whether it mentions a symbol that inference made up.
  bool invented = false;
  // Whether it is a symbol that the table named, and may give out again.
  bool generated = false;
  // The most loops around any of its symbols, which change with the iteration.
  int loop_depth = 0;
  // Order of creation, which is the canonical order.
  int id = 0;
  // Nodes in its tree.
  int size = 1;
  // One hashed bit for each symbol that it mentions.
  uint64_t symbol_bits = 0;
  Dims operands;

  // Of a symbol: its name as given, as an identifier, and what it is by nature.
  std::string name;
  std::string identifier;
  Interval nature;

  // Learned, and undone by DimTable::Rollback.
  struct Facts {
    Interval range;
    Dim replacement;
    // Of a symbol.
    Dim at_most;
    // It is a multiple of this.
    int64_t modulus = 1;
  };
  mutable Facts facts;

  // Good while the table is at the same epoch.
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
