#ifndef OPFORGE_GRAPH_DIMS_DIM_TABLE_H_
#define OPFORGE_GRAPH_DIMS_DIM_TABLE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/hash_table.h"
#include "graph/dims/condition.h"
#include "graph/dims/dim.h"
#include "graph/dims/dim_expr.h"

#pragma GCC visibility push(default)

namespace opforge {

// Owns a graph's symbols and expressions, and the facts learned about them.
// Arithmetic on a symbolic Dim writes to its table, so only one thread may do
// that at a time; printing one only reads.
class DimTable {
 public:
  // An expression with more nodes than this is unknown instead.
  static constexpr int kMaxExprSize = 256;

  DimTable();
  // Expressions point back at it.
  DimTable(const DimTable&) = delete;
  DimTable& operator=(const DimTable&) = delete;
  ~DimTable();

  // --- Symbols.

  // The size of that name, made on first use. Any text will do as a name.
  Dim Symbol(absl::string_view name);
  // Unknown if there is none.
  Dim FindSymbol(absl::string_view name) const;
  // A symbol like no other, named `stem` and a number.
  Dim InventSymbol(absl::string_view stem, Interval nature = {.lower = 0},
                   int loop_depth = 0);

  // The same, for an axis that a graph input leaves unnamed: "pixels_2".
  Dim NameInputDim(absl::string_view stem, int axis);
  // A symbol that is printed as `name`, but is another size than Symbol(name).
  // The same arguments give the same symbol.
  Dim Namesake(absl::string_view name, int number, bool invented);
  // Frees numbered names such as "nonzero_0" for InventSymbol to use again, so
  // that a model reads the same when it is annotated twice. Names that `in_use`
  // mentions are kept. The symbols themselves are also used again, so that the
  // table does not grow with each inference. An old Dim may therefore come to
  // stand for another size. Names that read as formulas are freed too.
  void ReclaimNames(absl::Span<const Dim> in_use);
  // Changes whenever names are reclaimed.
  int64_t generation() const { return generation_; }

  // A symbol as a file describes it. A `retired` symbol is one whose name was
  // reclaimed, so FindSymbol does not give it. Any other symbol must have a
  // name that is not in use yet.
  struct StoredSymbol {
    std::string name;
    Interval nature;
    int loop_depth = 0;
    bool invented = false;
    bool retired = false;
  };
  Dim RestoreSymbol(StoredSymbol stored);

  // --- Dims of other graphs.

  // Whether `dim` is an expression that another table owns.
  bool IsForeign(Dim dim) const {
    return dim.is_symbolic() && dim.expr()->table != this;
  }
  // The same expression over this table's symbols of the same names. It only
  // reads the other table, and brings along none of its facts. The result is
  // unknown where a name cannot stand for the same size here.
  Dim Import(Dim dim);

  // --- Constraints.

  // What the user states of the input sizes; see graph/ir/input_sizes.h. Each
  // inference starts by taking them as facts.
  const std::vector<Condition>& constraints() const { return constraints_; }
  std::vector<Condition>& constraints() { return constraints_; }

  // --- Facts.

  // Takes `condition` to hold from now on. Prove() must not refute it.
  void Assume(const Condition& condition);
  // All that is taken to hold, oldest first.
  std::vector<Condition> Assumptions() const;
  // The simplest form of `dim` under the facts. A foreign dim is imported.
  Dim Resolve(Dim dim) { return Resolve(dim, 0); }
  // Changes whenever the facts do.
  int64_t epoch() const { return epoch_; }

  // Rollback forgets all that was learned since the Checkpoint; 0 is the start.
  size_t Checkpoint() const { return trail_.size(); }
  void Rollback(size_t checkpoint);

  // --- For the arithmetic in this folder.

  // `operands` are canonical already.
  Dim Intern(DimExpr::Kind kind, absl::Span<const Dim> operands);
  // The facts of `expr`, to be changed. Pass false for `news` if the change
  // follows from what is known already; the caches then stay valid.
  DimExpr::Facts& EditFacts(const DimExpr& expr, bool news = true);
  bool WasAssumed(const Condition& condition) const {
    return assumed_.contains(condition);
  }

  // Real models repeat a few operations in every layer, so results are cached.
  struct Memo {
    int64_t epoch = -1;
    int operation = 0;
    Dim a;
    Dim b;
    Dim result;
  };
  template <typename Compute>
  Dim Memoized(int operation, Dim a, Dim b, Compute compute) {
    Memo& memo = MemoFor(operation, a, b);
    if (memo.epoch != epoch_ || memo.operation != operation || memo.a != a ||
        memo.b != b) {
      memo = Memo{epoch_, operation, a, b, compute(a, b)};
    }
    return memo.result;
  }

 private:
  struct Change {
    // Null for a condition.
    const DimExpr* expr;
    DimExpr::Facts before;
    Condition condition;
  };
  using Key = std::pair<DimExpr::Kind, absl::Span<const Dim>>;
  // Name, whether invented, least and greatest size, and loop depth.
  using SymbolKey = std::tuple<absl::string_view, bool, int64_t, int64_t, int>;

  DimExpr& NewExpr(DimExpr::Kind kind);
  DimExpr& NewSymbol(StoredSymbol described);
  void List(const DimExpr& symbol);
  Dim GenerateSymbol(StoredSymbol described);
  Memo& MemoFor(int operation, Dim a, Dim b);
  Dim Resolve(Dim dim, int depth) {
    if (!dim.is_symbolic()) return dim;
    const DimExpr& expr = *dim.expr();
    return expr.resolved_epoch == epoch_ && expr.table == this
               ? expr.resolved
               : ResolveAnew(expr, depth);
  }
  Dim ResolveAnew(const DimExpr& expr, int depth);
  // Resolves those terms of `dim` that have a replacement of their own.
  Dim ReplaceTerms(Dim dim, int depth);

  std::vector<std::unique_ptr<DimExpr>> exprs_;
  HashMap<Key, const DimExpr*> interned_;
  HashMap<absl::string_view, const DimExpr*> symbols_;
  HashSet<absl::string_view> identifiers_;
  HashMap<std::string, int> stem_counts_;
  // Generated symbols whose names were reclaimed.
  HashMap<SymbolKey, const DimExpr*> spare_;
  HashMap<std::tuple<std::string, int, bool>, Dim> namesakes_;
  int64_t generation_ = 0;
  std::vector<Condition> constraints_;
  HashSet<Condition> assumed_;
  std::vector<Change> trail_;
  std::vector<Memo> memos_;
  int64_t epoch_ = 0;
};

// Whether Python would take `text` as the name of a size.
bool IsDimIdentifier(absl::string_view text);

// Every symbol that `dims` mention.
HashSet<const DimExpr*> SymbolsOf(absl::Span<const Dim> dims);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_GRAPH_DIMS_DIM_TABLE_H_
