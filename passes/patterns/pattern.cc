#include "passes/pattern.h"

#include "absl/algorithm/container.h"
#include "graph/base/mistake.h"
#include "graph/registry.h"
#include "graph/status.h"
#include "passes/match.h"
#include "passes/op_names.h"
#include "passes/patterns/pattern_matcher.h"
#include "passes/patterns/pattern_term.h"

namespace opforge {
namespace {

// Returns whether every alternative is an op.
bool ListRootOps(const PatternTerm& term, std::vector<std::string>& ops) {
  if (term.kind == PatternTerm::Kind::kEither) {
    return absl::c_all_of(term.terms, [&](const PatternTerm& choice) {
      return ListRootOps(choice, ops);
    });
  }
  if (!absl::c_linear_search(ops, term.text)) ops.push_back(term.text);
  return term.kind == PatternTerm::Kind::kOp;
}

absl::Status CheckKeyword(const PatternTerm& argument, const Op& op) {
  const std::string& name = argument.keyword;
  if (name.empty() || Op::FindKey(op.input_keys, name) != nullptr) {
    return absl::OkStatus();
  }
  if (!op.HasAttrInAnyVersion(name)) {
    return Invalid(op.QualifiedName(), " has no input or attribute '", name,
                   "'");
  }
  if (argument.capture >= 0 || argument.kind == PatternTerm::Kind::kOp) {
    return Invalid("'", name, "' is an attribute of ", op.QualifiedName(),
                   ", so it takes numbers or text in quotes");
  }
  return absl::OkStatus();
}

absl::Status CheckTerm(const PatternTerm& term, const Registry& registry) {
  for (const PatternTerm& inner : term.terms) {
    OPFORGE_RETURN_IF_ERROR(CheckTerm(inner, registry));
  }
  if (term.kind != PatternTerm::Kind::kOp) return absl::OkStatus();
  const auto [domain, name] = SplitOpName(term.text);
  const absl::StatusOr<const Op*> op = registry.Find(domain, name);
  if (!op.ok()) return CheckOpName(term.text, registry);
  for (const PatternTerm& argument : term.terms) {
    OPFORGE_RETURN_IF_ERROR(CheckKeyword(argument, **op));
  }
  return absl::OkStatus();
}

}  // namespace

Value* PatternMatch::operator[](absl::string_view name) const {
  for (const auto& [own_name, value] : values) {
    if (own_name == name) return value;
  }
  ReportMistake(absl::StrCat("the pattern has no name '", name, "'"));
  return nullptr;
}

Node* PatternMatch::node(absl::string_view name) const {
  const Value* value = (*this)[name];
  return value != nullptr ? value->producer() : nullptr;
}

std::optional<double> PatternMatch::Number(absl::string_view name) const {
  return OnlyNumberOf((*this)[name]);
}

bool PatternMatch::IsFusable() const {
  const auto stays_inside = [&](const Value* value) {
    return value == nullptr ||
           (!value->is_output() && !value->is_pinned() &&
            absl::c_all_of(value->uses(), [&](const auto& use) {
              return absl::c_linear_search(nodes, use.node);
            }));
  };
  return std::all_of(nodes.begin() + 1, nodes.end(), [&](const Node* node) {
    return &node->graph() == &nodes.front()->graph() &&
           absl::c_all_of(node->outputs(), stays_inside);
  });
}

Pattern::Pattern(absl::string_view text) {
  absl::StatusOr<PatternTerm> root = ParsePattern(text, names_);
  syntax_ = root.status();
  std::vector<std::string> ops;
  if (root.ok() && !ListRootOps(*root, ops)) {
    syntax_ = Invalid("a pattern must start with an op, as in Relu(x)");
  }
  if (syntax_.ok()) root_ = std::make_shared<PatternTerm>(*std::move(root));
}

absl::Status Pattern::Check(const Registry& registry) const {
  return root_ != nullptr ? CheckTerm(*root_, registry) : syntax_;
}

std::vector<std::string> Pattern::RootOps() const {
  std::vector<std::string> ops;
  if (root_ != nullptr) ListRootOps(*root_, ops);
  return ops;
}

std::optional<PatternMatch> Pattern::Match(Node& root) const {
  return Match(root, [](const PatternMatch& /*match*/) { return true; });
}

std::optional<PatternMatch> Pattern::Match(
    Node& root, absl::FunctionRef<bool(const PatternMatch&)> accept) const {
  if (root_ == nullptr) return std::nullopt;
  PatternMatch match;
  match.values.reserve(names_.size());
  for (const std::string& name : names_)
    match.values.emplace_back(name, nullptr);
  if (!FindMatch(*root_, root.output(), match, [&] { return accept(match); })) {
    return std::nullopt;
  }
  return match;
}

Pass PatternPass(
    std::string name, absl::string_view pattern,
    std::function<Value*(const PatternMatch&, Rewriter&)> replace) {
  const Pattern parsed(pattern);
  auto rewrite = [parsed, replace = std::move(replace), is_checked = false](
                     Node& node, Rewriter& rewriter) mutable {
    if (!std::exchange(is_checked, true)) {
      const absl::Status status = parsed.Check(node.graph().registry());
      if (!status.ok()) return rewriter.Fail(status);
    }
    if (node.num_outputs() != 1) return;
    parsed.Match(node, [&](const PatternMatch& match) {
      Value* replacement = replace(match, rewriter);
      if (replacement != nullptr) rewriter.Replace(node, replacement);
      return replacement != nullptr;
    });
  };
  return {std::move(name), parsed.RootOps(), std::move(rewrite)};
}

}  // namespace opforge
