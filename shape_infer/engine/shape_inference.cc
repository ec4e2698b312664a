#include "shape_infer/shape_inference.h"

#include <algorithm>
#include <functional>

#include "graph/base/out_of_memory.h"
#include "graph/dims/constraints.h"
#include "graph/dims/dim_table.h"
#include "graph/evaluation/narrow_types.h"
#include "graph/ir/topological_order.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "graph/verify.h"
#include "shape_infer/engine/dim_names.h"
#include "shape_infer/engine/knowledge.h"
#include "shape_infer/engine/stored_types.h"
#include "shape_infer/engine/unchecked.h"
#include "shape_infer/engine/walker.h"

namespace opforge {
namespace {

using UnboundDims = decltype(InferenceOptions::dims);

// A place in the Findings, given as how many of each kind come before it.
struct Mark {
  static Mark EndOf(const Findings& findings) {
    return {findings.facts.size(), findings.symbols.size()};
  }

  size_t facts = 0;
  size_t symbols = 0;
};

// Says which findings a top-level node added, in the call of Run() numbered
// `run`. They lie from `begin` up to `end`.
struct NodeRecord {
  int run = 0;
  Mark begin;
  Mark end;
  // Whether the node had no fault and no warning, and did not look ahead.
  bool quiet = true;
};

template <typename T>
absl::Span<const T> Part(const std::vector<T>& all, const NodeRecord& record,
                         size_t Mark::*kind) {
  return absl::MakeConstSpan(all).subspan(
      record.begin.*kind, record.end.*kind - record.begin.*kind);
}

// Gives the symbols in `dim` as a set of 64 bits. Symbols may share a bit,
// which only causes a node to be inferred again when it need not be.
uint64_t SymbolBits(Dim dim) {
  return dim.is_symbolic() ? dim.expr()->symbol_bits : 0;
}

uint64_t SymbolBits(absl::Span<const Requirement> facts) {
  uint64_t bits = 0;
  for (const Requirement& fact : facts) {
    bits |= SymbolBits(fact.condition.left) | SymbolBits(fact.condition.right);
  }
  return bits;
}

}  // namespace

// Gives the top-level nodes to a Walker, in order. When Run() is called again
// after an edit, it infers only the nodes that the edit affects:
//
// - a node that was itself edited;
// - a node with an input of which something else is known than before;
// - a node with an input that mentions a symbol in doubt. A symbol is in doubt
//   when a fact about it has come or gone. For example, removing the MatMul
//   that required k == 8 puts k in doubt.
//
// Each call starts with no facts, so those of an edited node are gone. A node
// that is not affected keeps its outputs, and adds its earlier facts again.
class ShapeInference::Engine {
 public:
  Engine(Graph& graph, InferenceOptions options)
      : graph_(graph),
        table_(graph.dim_table()),
        options_(std::move(options)) {}

  // Inference presumes that sizes fit the narrow types they are computed in. A
  // fault may only show that one does not, so that is looked into.
  InferenceReport Run() {
    if (!std::exchange(beyond_range_, {}).empty()) Reset();
    InferenceReport report = RunOnce(/*doubt_ranges=*/false);
    const auto is_range = [](const Requirement& requirement) {
      return IsRangeRule(requirement.rule);
    };
    if (std::none_of(report.diagnostics.begin(), report.diagnostics.end(),
                     std::mem_fn(&Diagnostic::is_error)) ||
        std::none_of(report.requirements.begin(), report.requirements.end(),
                     is_range)) {
      return report;
    }
    Reset();
    for (const Requirement& each :
         RunOnce(/*doubt_ranges=*/true).requirements) {
      if (!is_range(each) || Prove(each.condition) != Truth::kNo) continue;
      beyond_range_.push_back({Less(each.condition.right, each.condition.left),
                               each.node,
                               "other nodes need a size that this one's type "
                               "does not hold exactly"});
    }
    Reset();
    return RunOnce(/*doubt_ranges=*/false);
  }

  InferenceReport RunOnce(bool doubt_ranges) {
    // A rule or kernel that missed its op would otherwise go unnoticed.
    if (const absl::Status status = graph_.registry().CheckForStrays();
        !status.ok()) {
      return {.diagnostics = {{.message = std::string(status.message())}}};
    }
    // A newer inference has given out this one's symbols again.
    if (run_ > 0 && generation_ != table_.generation()) Reset();
    if (constraints_ != table_.constraints()) Reset();
    constraints_ = table_.constraints();
    ++run_;
    table_.Rollback(0);
    earlier_ = std::exchange(findings_, {});
    records_.resize(graph_.node_id_limit());
    const Dims trusted = TrustedDims(graph_);
    if (run_ == 1) table_.ReclaimNames(trusted);
    generation_ = table_.generation();

    InferenceReport report;
    Walker walker(graph_, states_, findings_, run_, options_);
    SeedValues(walker);
    UnboundDims unbound = options_.dims;
    BindInputs(unbound, walker);
    if (!constraints_.empty()) ConstrainInputs(walker);
    if (doubt_ranges) walker.DoubtRanges();
    for (const auto& [condition, node, rule] : beyond_range_) {
      if (Prove(condition) == Truth::kUnknown)
        walker.AddFact(condition, *node, rule);
    }
    const absl::StatusOr<std::vector<Node*>> order = TopologicalOrder(graph_);
    if (order.ok()) {
      report.nodes_inferred = VisitNodes(*order, walker);
      RecheckFacts(walker);
    }
    const absl::Status status =
        order.ok() ? VerifyOutputsDefined(graph_) : order.status();
    if (!status.ok()) walker.log().Report(nullptr, status);
    CheckConstantOutputs(walker);
    report.unchecked_nodes = FindUncheckedNodes(graph_);

    AdoptOutputNames(graph_, states_, table_, trusted);
    PublishTypes(graph_, states_, table_);
    if (!unbound.empty())
      report.has_bad_dim_name = !BindComputed(unbound, walker);

    if (options_.find_upper_bounds) FindUpperBounds(report);
    report.diagnostics = walker.log().Take();
    std::copy_if(findings_.facts.begin(), findings_.facts.end(),
                 std::back_inserter(report.requirements),
                 [](const Requirement& fact) { return fact.rule != nullptr; });
    revision_ = graph_.revision();
    return report;
  }

  // Frees what is kept between calls, so that the next Run() starts afresh.
  void Reset() {
    states_ = {};
    records_ = std::vector<NodeRecord>();
    findings_ = {};
    earlier_ = {};
    run_ = 0;
    revision_ = -1;
  }

  Knowledge KnowledgeOf(const Value& value) {
    const Knowledge& knowledge = states_[value].knowledge;
    return IsResolved(knowledge, table_) ? knowledge
                                         : Resolved(knowledge, table_);
  }

 private:
  bool IsFed(const Value& value) const {
    return value.is_input() &&
           !(value.is_constant() && options_.trust_input_defaults.value_or(
                                        graph_.lists_constants_as_inputs()));
  }

  void SeedValues(Walker& walker) {
    for (const auto& value : graph_.values()) {
      if (value->producer() == nullptr && value->revision() > revision_ &&
          !IsFed(*value)) {
        walker.SeedValue(*value);
      }
    }
    InputNamer namer(table_, options_.trust_axis_names);
    for (const Value* input : graph_.inputs()) {
      if (!IsFed(*input)) continue;
      const ValueType& earlier = states_[*input].knowledge.type;
      ValueType type = namer.TypeOf(*input, earlier);
      // What was learned of the input's elements is kept until it is edited.
      if (input->revision() > revision_ || type != earlier) {
        walker.Store(*input,
                     KnowledgeOfInput(std::move(type), input->contents()));
      }
    }
  }

  // The outputs that nodes compute are checked with their nodes.
  void CheckConstantOutputs(Walker& walker) {
    for (const Value* output : graph_.outputs()) {
      if (!output->is_constant()) continue;
      const absl::Status status =
          CheckElementType(*output, output->constant_type());
      if (!status.ok()) walker.log().Report(nullptr, status);
    }
  }

  // Gives the inputs' dims the sizes that InferenceOptions::dims has for them,
  // and takes their names out of `unbound`.
  void BindInputs(UnboundDims& unbound, Walker& walker) {
    if (!unbound.empty()) Bind(InputSymbols(), unbound, walker);
    for (Value* input : graph_.inputs()) {
      input->set_type(Resolved(states_[*input].knowledge.type, table_));
    }
  }

  // An input keeps the names of its dims, unless the constraints leave one
  // size.
  void ConstrainInputs(Walker& walker) {
    const absl::Status status = AssumeConstraints(table_);
    if (!status.ok()) return walker.log().Report(nullptr, status);
    if (!options_.trust_axis_names) ConstrainNamesakes();
    for (Value* input : graph_.inputs()) {
      input->set_type(MapDims(input->type(), [&](Dim dim) {
        return table_.Resolve(dim).is_constant() ? table_.Resolve(dim) : dim;
      }));
    }
  }

  // Axes of one name may differ in size, but each is in the name's range.
  void ConstrainNamesakes() {
    const NamedSymbols symbols = InputSymbols();
    for (const auto& [relation, left, right] : constraints_) {
      const HashSet<const DimExpr*> mentioned = SymbolsOf({left, right});
      if (mentioned.size() != 1) continue;
      for (const Dim namesake : symbols.Find((*mentioned.begin())->name)) {
        const auto rename = [&](const DimExpr&) { return namesake; };
        const Condition range = {relation, Substitute(left, rename),
                                 Substitute(right, rename)};
        if (Prove(range) == Truth::kUnknown) table_.Assume(range);
      }
    }
  }

  void FindUpperBounds(InferenceReport& report) {
    ForEachValue(graph_, [&](const Value& value) {
      for (const Dim dim : value.type().shape.dims()) {
        if (!dim.is_symbolic()) continue;
        const int64_t bound = UpperBoundOf(dim);
        if (bound != Interval::kNoUpper) report.upper_bounds[dim] = bound;
      }
    });
  }

  // Gives sizes to names that only computed values have, such as "nonzero_0".
  // Returns false, and reports why, if a name is left over.
  bool BindComputed(UnboundDims& unbound, Walker& walker) {
    NamedSymbols symbols;
    ForEachValue(graph_, [&](Value& value) { symbols.Add(value.type()); });
    if (Bind(symbols, unbound, walker)) {
      RecheckFacts(walker);
      ForEachValue(graph_, [&](Value& value) {
        if (value.is_input() && &value.graph() == &graph_) return;
        value.set_type(Resolved(value.type(), table_));
      });
    }
    if (unbound.empty()) return true;
    const auto& [name, size] = *unbound.begin();
    walker.log().Report(nullptr, WhyUnbound(name, size, symbols));
    return false;
  }

  absl::Status WhyUnbound(const std::string& name, int64_t size,
                          const NamedSymbols& symbols) {
    if (size < 0) return Invalid("dim '", name, "' cannot be ", size);
    if (symbols.Find(name).empty()) return InputSymbols().NoSuchName(name);
    return Invalid("dim '", name,
                   "' changes with each iteration of a loop, so it cannot be "
                   "given one size");
  }

  NamedSymbols InputSymbols() {
    NamedSymbols symbols;
    for (const Value* input : graph_.inputs()) {
      symbols.Add(states_[*input].knowledge.type);
    }
    return symbols;
  }

  // Assumes the sizes in `unbound` whose names `symbols` has, and takes them
  // out. Returns true if it found at least one, and no size was impossible.
  bool Bind(const NamedSymbols& symbols, UnboundDims& unbound, Walker& walker) {
    bool possible = true;
    const size_t num_bound = std::erase_if(unbound, [&](const auto& entry) {
      const auto& [name, size] = entry;
      const absl::Span<const Dim> found = symbols.Find(name);
      if (found.empty() || found[0].expr()->loop_depth > 0 || size < 0) {
        return false;
      }
      for (const Dim symbol : found) {
        if (Prove(Equal(table_.Resolve(symbol), size)) == Truth::kNo) {
          walker.log().Report(nullptr,
                              Invalid("dim '", name, "' cannot be ", size));
          possible = false;
          break;
        }
        table_.Assume(Equal(symbol, size));
      }
      return true;
    });
    return num_bound > 0 && possible;
  }

  // Returns how many of the nodes had to be inferred.
  int64_t VisitNodes(const std::vector<Node*>& order, Walker& walker) {
    doubted_ = BitsOfRemovedFacts(order);
    spread_ = 0;
    int64_t num_inferred = 0;
    absl::Span<Node* const> ahead = order;
    for (Node* node : order) {
      ahead.remove_prefix(1);
      NodeRecord& record = records_[node->id()];
      const NodeRecord before = record.run == run_ - 1 ? record : NodeRecord();
      record.run = run_;
      record.begin = Mark::EndOf(findings_);
      if (before.run == 0 || IsAffected(*node, before)) {
        ++num_inferred;
        record.quiet = walker.InferTopLevel(
            *node, ahead, Part(earlier_.symbols, before, &Mark::symbols));
      } else {
        Repeat(before);
      }
      record.end = Mark::EndOf(findings_);
      if (run_ > 1) NoteChangedFacts(before, record);
    }
    return num_inferred;
  }

  // Gives the symbols in the facts of the nodes that were removed.
  uint64_t BitsOfRemovedFacts(const std::vector<Node*>& order) const {
    if (earlier_.facts.empty()) return 0;
    std::vector<bool> present(records_.size());
    for (const Node* node : order) present[node->id()] = true;
    uint64_t bits = 0;
    for (size_t id = 0; id < records_.size(); ++id) {
      if (present[id] || records_[id].run != run_ - 1) continue;
      bits |= SymbolBits(Part(earlier_.facts, records_[id], &Mark::facts));
    }
    return bits;
  }

  // If a node's facts have changed, their symbols come into doubt. Doubt then
  // spreads through other facts: given a == b, doubting a means doubting b.
  void NoteChangedFacts(const NodeRecord& before, const NodeRecord& now) {
    const auto old_facts = Part(earlier_.facts, before, &Mark::facts);
    const auto new_facts = Part(findings_.facts, now, &Mark::facts);
    if (!std::equal(old_facts.begin(), old_facts.end(), new_facts.begin(),
                    new_facts.end(), [](const auto& a, const auto& b) {
                      return a.condition == b.condition;
                    })) {
      doubted_ |= SymbolBits(old_facts) | SymbolBits(new_facts);
    }
    if ((SymbolBits(new_facts) & doubted_) != 0)
      doubted_ |= SymbolBits(new_facts);
    while (spread_ != doubted_) {
      spread_ = doubted_;
      for (const Requirement& fact : findings_.facts) {
        const uint64_t bits = SymbolBits({&fact, 1});
        if ((bits & doubted_) != 0) doubted_ |= bits;
      }
    }
  }

  // Whether `node` must be inferred again.
  bool IsAffected(const Node& node, const NodeRecord& before) {
    // A call is always inferred again, since an edit of the function does not
    // change the node's revision. So is a node that had a diagnostic, whose
    // notes may name any node before it, and one that looked at later nodes.
    if (node.revision() > revision_ || !node.op().is_declared() ||
        !before.quiet) {
      return true;
    }
    const auto affected = [&](const Value* value) {
      if (value == nullptr) return false;
      const ValueState& state = states_[*value];
      uint64_t bits = 0;
      if (doubted_ != 0) {
        ForEachDim(state.knowledge, [&](Dim dim) { bits |= SymbolBits(dim); });
      }
      return state.changed_in_run == run_ || (bits & doubted_) != 0;
    };
    const auto edited = [&](const Value* value) {
      return value != nullptr && value->revision() > revision_;
    };
    const std::vector<Value*> captured = CapturedValues(node);
    return std::any_of(node.inputs().begin(), node.inputs().end(), affected) ||
           std::any_of(captured.begin(), captured.end(), affected) ||
           std::any_of(node.outputs().begin(), node.outputs().end(), edited);
  }

  // Adds the findings that an unaffected node had last time.
  void Repeat(const NodeRecord& record) {
    for (const Requirement& fact : Part(earlier_.facts, record, &Mark::facts)) {
      findings_.facts.push_back(fact);
      table_.Assume(fact.condition);
    }
    for (const Dim symbol : Part(earlier_.symbols, record, &Mark::symbols)) {
      findings_.symbols.push_back(symbol);
    }
  }

  // A condition that was open when its node ran may be refuted by later ones.
  void RecheckFacts(Walker& walker) {
    for (const Requirement& fact : findings_.facts) {
      const Condition now = {fact.condition.relation,
                             table_.Resolve(fact.condition.left),
                             table_.Resolve(fact.condition.right)};
      if (fact.rule == nullptr || Prove(now) != Truth::kNo) continue;
      walker.log().Report(
          fact.node, Invalid(fact.rule, ", so ", fact.condition.ToString(),
                             ", but later nodes need sizes that make that ",
                             now.ToString()));
      return;
    }
  }

  Graph& graph_;
  DimTable& table_;
  InferenceOptions options_;
  // The graph's constraints when Run() was last called.
  std::vector<Condition> constraints_;
  // The sizes that were found not to fit their narrow types.
  std::vector<Requirement> beyond_range_;
  ValueStates states_;
  std::vector<NodeRecord> records_;
  Findings findings_;
  // The findings of the previous call of Run().
  Findings earlier_;
  // How many times Run() has been called.
  int run_ = 0;
  // DimTable::generation() when Run() was last called.
  int64_t generation_ = 0;
  // Graph::revision() when Run() last returned. Higher ones belong to edits.
  int64_t revision_ = -1;
  // The SymbolBits of the symbols that are in doubt.
  uint64_t doubted_ = 0;
  // What `doubted_` was when doubt was last spread.
  uint64_t spread_ = 0;
};

Shape InferenceReport::MaxShape(Shape shape) const {
  for (Dim& dim : shape.dims()) {
    if (!dim.is_symbolic()) continue;
    const auto found = upper_bounds.find(dim);
    dim = found != upper_bounds.end() ? Dim(found->second) : Dim::Unknown();
  }
  return shape;
}

ShapeInference::ShapeInference(Graph& graph, InferenceOptions options)
    : engine_(std::make_unique<Engine>(graph, std::move(options))) {}

ShapeInference::~ShapeInference() = default;

InferenceReport ShapeInference::Run() {
  try {
    return engine_->Run();
  } catch (const std::bad_alloc&) {
    engine_->Reset();
    return {.diagnostics = {{.message = std::string(OutOfMemory().message()),
                             .is_limit = true}}};
  }
}

Knowledge ShapeInference::KnowledgeOf(const Value& value) const {
  return engine_->KnowledgeOf(value);
}

}  // namespace opforge
