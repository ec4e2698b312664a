#include "graph/dims/dim_table.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graph/dims/dim_facts.h"

namespace opforge {
namespace {

constexpr int kMemoBits = 9;

// Python's keywords, and the functions that dims use.
constexpr auto kReservedWords = std::to_array<absl::string_view>(
    {"False",  "None",   "True",     "and",      "as",       "assert", "async",
     "await",  "break",  "class",    "continue", "def",      "del",    "elif",
     "else",   "except", "for",      "finally",  "from",     "global", "if",
     "import", "in",     "is",       "lambda",   "nonlocal", "not",    "or",
     "pass",   "raise",  "try",      "return",   "while",    "with",   "yield",
     "min",    "max",    "broadcast"});

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

std::string ToIdentifier(absl::string_view name) {
  std::string identifier(name);
  std::replace_if(identifier.begin(), identifier.end(),
                  std::not_fn(IsWordCharacter), '_');
  return IsDimIdentifier(identifier) ? identifier : "dim_" + identifier;
}

// `symbol` is a DimExpr or a StoredSymbol.
auto KeyOf(const auto& symbol) {
  return std::tuple(absl::string_view(symbol.name), symbol.invented,
                    symbol.nature.lower, symbol.nature.upper,
                    symbol.loop_depth);
}

}  // namespace

HashSet<const DimExpr*> SymbolsOf(absl::Span<const Dim> dims) {
  HashSet<const DimExpr*> symbols;
  for (const Dim dim : dims) {
    ForEachSymbol(dim, [&](const DimExpr& symbol) { symbols.insert(&symbol); });
  }
  return symbols;
}

bool IsDimIdentifier(absl::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::all_of(text.begin(), text.end(), IsWordCharacter) &&
         std::find(kReservedWords.begin(), kReservedWords.end(), text) ==
             kReservedWords.end();
}

DimTable::DimTable() = default;
DimTable::~DimTable() = default;

DimExpr& DimTable::NewExpr(DimExpr::Kind kind) {
  DimExpr& expr = *exprs_.emplace_back(std::make_unique<DimExpr>());
  expr.table = this;
  expr.kind = kind;
  expr.id = static_cast<int>(exprs_.size());
  return expr;
}

DimExpr& DimTable::NewSymbol(StoredSymbol described) {
  DimExpr& symbol = NewExpr(DimExpr::Kind::kSymbol);
  symbol.symbol_bits = uint64_t{1} << (symbol.id % 64);
  symbol.identifier = ToIdentifier(described.name);
  symbol.name = std::move(described.name);
  symbol.invented = described.invented;
  symbol.nature = described.nature;
  symbol.loop_depth = described.loop_depth;
  if (described.retired) return symbol;
  while (identifiers_.contains(symbol.identifier)) {
    absl::StrAppend(&symbol.identifier, "_", symbol.id);
  }
  List(symbol);
  return symbol;
}

void DimTable::List(const DimExpr& symbol) {
  identifiers_.insert(symbol.identifier);
  symbols_[symbol.name] = &symbol;
}

Dim DimTable::Symbol(absl::string_view name) {
  if (const Dim found = FindSymbol(name); found.is_symbolic()) return found;
  return RestoreSymbol({.name = std::string(name), .nature = {.lower = 0}});
}

Dim DimTable::FindSymbol(absl::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? Dim::Unknown()
                                 : Dim::FromExpr(found->second);
}

Dim DimTable::GenerateSymbol(StoredSymbol described) {
  if (const auto spare = spare_.extract(KeyOf(described))) {
    List(*spare.mapped());
    return Dim::FromExpr(spare.mapped());
  }
  DimExpr& symbol = NewSymbol(std::move(described));
  symbol.generated = true;
  return Dim::FromExpr(&symbol);
}

Dim DimTable::NameInputDim(absl::string_view stem, int axis) {
  // Where the name is taken, the number must still be the axis.
  std::string prefix = ToIdentifier(absl::StrCat(stem, "_"));
  while (identifiers_.contains(absl::StrCat(prefix, axis))) prefix += '_';
  return GenerateSymbol(
      {.name = absl::StrCat(prefix, axis), .nature = {.lower = 0}});
}

Dim DimTable::Namesake(absl::string_view name, int number, bool invented) {
  Dim& namesake = namesakes_[{std::string(name), number, invented}];
  if (namesake.is_symbolic()) return namesake;
  DimExpr& symbol = NewSymbol({.name = std::string(name),
                               .nature = {.lower = 0},
                               .invented = invented,
                               .retired = true});
  if (const Dim listed = FindSymbol(name); listed.is_symbolic()) {
    symbol.identifier = listed.expr()->identifier;
  }
  return namesake = Dim::FromExpr(&symbol);
}

Dim DimTable::InventSymbol(absl::string_view stem, Interval nature,
                           int loop_depth) {
  const std::string prefix = ToIdentifier(absl::StrCat(stem, "_"));
  int& count = stem_counts_[prefix];
  std::string name;
  do {
    name = absl::StrCat(prefix, count++);
  } while (identifiers_.contains(name));
  return GenerateSymbol({.name = std::move(name),
                         .nature = nature,
                         .loop_depth = loop_depth,
                         .invented = true});
}

void DimTable::ReclaimNames(absl::Span<const Dim> in_use) {
  ++generation_;
  const HashSet<const DimExpr*> kept = SymbolsOf(in_use);
  for (const DimExpr* symbol : kept) {
    if (symbol->generated) spare_.erase(KeyOf(*symbol));
  }
  stem_counts_.clear();
  for (auto next = symbols_.begin(); next != symbols_.end();) {
    const auto entry = next++;
    const auto [name, symbol] = *entry;
    const size_t last = name.find_last_not_of("0123456789");
    const bool numbered = last < name.size() - 1 && name[last] == '_';
    const bool is_formula = name.find_first_of("+-*/%(") != name.npos;
    if (!(numbered || is_formula) || kept.contains(symbol)) continue;
    if (symbol->generated) spare_[KeyOf(*symbol)] = symbol;
    identifiers_.erase(symbol->identifier);
    symbols_.erase(entry);
  }
}

Dim DimTable::RestoreSymbol(StoredSymbol stored) {
  return Dim::FromExpr(&NewSymbol(std::move(stored)));
}

Dim DimTable::Import(Dim dim) {
  if (!IsForeign(dim)) return dim;
  if (dim.expr()->kind == DimExpr::Kind::kFraction) return Dim::Unknown();
  return Substitute(dim, [this](const DimExpr& theirs) {
    const bool is_named_size =
        theirs.nature.lower >= 0 &&
        theirs.table->FindSymbol(theirs.name) == Dim::FromExpr(&theirs);
    if (!is_named_size) return Dim::Unknown();
    const Dim ours = Symbol(theirs.name);
    // A name that this table made up already stands for some other size.
    return ours.expr()->generated ? Dim::Unknown() : ours;
  });
}

Dim DimTable::Intern(DimExpr::Kind kind, absl::Span<const Dim> operands) {
  if (const auto found = interned_.find(Key(kind, operands));
      found != interned_.end()) {
    return Dim::FromExpr(found->second);
  }
  int size = 1;
  for (const Dim operand : operands) {
    if (operand.is_unknown()) return Dim::Unknown();
    if (IsForeign(operand)) return Dim::Mixed();
    if (operand.is_symbolic()) size += operand.expr()->size;
  }
  if (size > kMaxExprSize) return Dim::Unknown();

  DimExpr& expr = NewExpr(kind);
  expr.size = size;
  expr.operands.assign(operands.begin(), operands.end());
  for (const Dim operand : operands) {
    if (!operand.is_symbolic()) continue;
    expr.invented |= operand.expr()->invented;
    expr.symbol_bits |= operand.expr()->symbol_bits;
    expr.loop_depth = std::max(expr.loop_depth, operand.expr()->loop_depth);
  }
  interned_.try_emplace(Key(kind, expr.operands), &expr);
  return Dim::FromExpr(&expr);
}

DimTable::Memo& DimTable::MemoFor(int operation, Dim a, Dim b) {
  if (memos_.empty()) memos_.resize(size_t{1} << kMemoBits);
  // By id, so that what is evicted does not depend on addresses.
  const auto key = [](Dim dim) -> uint64_t {
    return dim.is_symbolic() ? ~dim.expr()->id : dim.word();
  };
  constexpr uint64_t kMix = 0x9e3779b97f4a7c15;
  const uint64_t hash = ((key(a) * kMix + key(b)) * kMix + operation) * kMix;
  return memos_[hash >> (64 - kMemoBits)];
}

void DimTable::Assume(const Condition& condition) {
  const Condition resolved = {condition.relation, Resolve(condition.left),
                              Resolve(condition.right)};
  if (resolved.left.is_unknown() || resolved.right.is_unknown()) return;
  if (assumed_.contains(resolved)) return;
  trail_.push_back({nullptr, {}, resolved});
  assumed_.insert(resolved);
  ++epoch_;
  LearnFrom(resolved);
}

std::vector<Condition> DimTable::Assumptions() const {
  std::vector<Condition> conditions;
  for (const Change& change : trail_) {
    if (change.expr == nullptr) conditions.push_back(change.condition);
  }
  return conditions;
}

DimExpr::Facts& DimTable::EditFacts(const DimExpr& expr, bool news) {
  trail_.push_back({&expr, expr.facts, {}});
  expr.bounds_epoch = -1;
  if (news) ++epoch_;
  return expr.facts;
}

void DimTable::Rollback(size_t checkpoint) {
  if (trail_.size() <= checkpoint) return;
  ++epoch_;
  for (; trail_.size() > checkpoint; trail_.pop_back()) {
    const Change& change = trail_.back();
    if (change.expr != nullptr) {
      change.expr->facts = change.before;
    } else {
      assumed_.erase(change.condition);
    }
  }
}

}  // namespace opforge
