// A search with backtracking. Each function is given what remains to be matched
// as `rest`, and takes back what it has noted if that fails.

#include "passes/patterns/pattern_matcher.h"

#include <array>
#include <cmath>
#include <vector>

#include "absl/algorithm/container.h"
#include "graph/tensors/half.h"
#include "passes/match.h"

namespace opforge {
namespace {

using TermKind = PatternTerm::Kind;
using RestOfMatch = absl::FunctionRef<bool()>;

// No pattern spells out a longer list.
constexpr int64_t kMaxListedNumbers = 1024;

// The elements of a scalar or a vector.
struct ListedNumbers {
  DataType dtype;
  std::vector<double> elements;
};

std::optional<ListedNumbers> NumbersOf(const Tensor& tensor) {
  const DataType type = tensor.dtype();
  if (tensor.rank() > 1 || tensor.num_elements() > kMaxListedNumbers ||
      !(IsFloating(type) || IsInteger(type) || type == DT_BOOL)) {
    return std::nullopt;
  }
  ListedNumbers numbers = {type};
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    numbers.elements.push_back(tensor.DoubleAt(i));
  }
  return numbers;
}

std::optional<ListedNumbers> NumbersOf(const AttrValue& attr) {
  const auto listed = [](DataType type, const auto& list) {
    return ListedNumbers{type, std::vector<double>(list.begin(), list.end())};
  };
  switch (attr.kind()) {
    case AttrKind::kNone:
      return ListedNumbers{DT_INT64};
    case AttrKind::kInt:
    case AttrKind::kBool:
      return listed(DT_INT64, std::array{attr.AsInt()});
    case AttrKind::kFloat:
      return listed(DT_FLOAT, std::array{attr.AsFloat()});
    case AttrKind::kListInt:
      return listed(DT_INT64, attr.AsListInt());
    case AttrKind::kListFloat:
      return listed(DT_FLOAT, attr.AsListFloat());
    case AttrKind::kTensor:
      return NumbersOf(attr.AsTensor());
    default:
      return std::nullopt;
  }
}

std::optional<ListedNumbers> NumbersOf(const Value* value) {
  if (const Tensor* tensor = MatchConstant(value)) return NumbersOf(*tensor);
  const Node* constant = MatchProducer(value, "Constant");
  if (constant == nullptr || constant->attrs().size() != 1) return std::nullopt;
  return NumbersOf(constant->attrs().front().value);
}

// A pattern's 0.1 stands for the nearest number that the type has.
double NearestIn(DataType type, double number) {
  const auto single = static_cast<float>(number);
  if (type == DT_FLOAT16) return Float16::From(single).ToFloat();
  if (type == DT_BF16) return BFloat16::From(single).ToFloat();
  return type == DT_FLOAT ? single : number;
}

bool HasNumbers(const PatternTerm& term,
                const std::optional<ListedNumbers>& found) {
  return found &&
         absl::c_equal(term.numbers, found->elements, [&](double a, double b) {
           return NearestIn(found->dtype, a) == b &&
                  (std::signbit(a) == std::signbit(b) ||
                   !IsFloating(found->dtype));
         });
}

bool FitsAttr(const PatternTerm& term, const AttrValue& attr) {
  switch (term.kind) {
    case TermKind::kAny:
    case TermKind::kConstant:
      return term.capture < 0 && attr.has_value();
    case TermKind::kNumbers:
      return HasNumbers(term, NumbersOf(attr));
    case TermKind::kText:
      return attr.kind() == AttrKind::kType
                 ? term.text == DataTypeName(attr.AsType())
                 : attr.kind() == AttrKind::kString &&
                       term.text == attr.AsString();
    case TermKind::kEither:
      return term.capture < 0 &&
             absl::c_any_of(term.terms, [&](const PatternTerm& choice) {
               return FitsAttr(choice, attr);
             });
    case TermKind::kOp:
      break;
  }
  return false;
}

class PatternSearch {
 public:
  explicit PatternSearch(PatternMatch& match) : match_(match) {}

  bool Fit(const PatternTerm& term, Value* value, RestOfMatch rest) {
    if (value == nullptr) return false;
    if (term.capture < 0) return FitUnnamed(term, value, rest);
    Value*& captured = match_.values[term.capture].second;
    if (captured != nullptr) {
      return captured == value && FitUnnamed(term, value, rest);
    }
    captured = value;
    if (FitUnnamed(term, value, rest)) return true;
    captured = nullptr;
    return false;
  }

 private:
  // An argument of the pattern, and the input that it is to fit.
  using Pairing = std::pair<const PatternTerm*, Value*>;

  bool FitUnnamed(const PatternTerm& term, Value* value, RestOfMatch rest) {
    switch (term.kind) {
      case TermKind::kAny:
        return rest();
      case TermKind::kConstant:
        return (IsFixed(value) || MatchProducer(value, "Constant")) && rest();
      case TermKind::kNumbers:
        return HasNumbers(term, NumbersOf(value)) && rest();
      case TermKind::kEither:
        return absl::c_any_of(term.terms, [&](const PatternTerm& choice) {
          return Fit(choice, value, rest);
        });
      case TermKind::kOp: {
        Node* node = MatchProducer(value, term.text);
        return node != nullptr && node->output() == value &&
               FitNode(term, *node, rest);
      }
      case TermKind::kText:
        break;
    }
    return false;
  }

  bool FitNode(const PatternTerm& op, Node& node, RestOfMatch rest) {
    std::vector<Pairing> pairings;
    std::vector<Value*> unmentioned(node.inputs().begin(), node.inputs().end());
    for (const PatternTerm& term : op.terms) {
      const std::optional<int> input = term.keyword.empty()
                                           ? std::ssize(pairings)
                                           : InputNamed(term.keyword, node);
      if (!input) {
        if (!FitsAttr(term, AttrNamed(term.keyword, node))) return false;
        continue;
      }
      if (node.input(*input) == nullptr) return false;
      pairings.emplace_back(&term, node.input(*input));
      unmentioned[*input] = nullptr;
    }
    const auto is_given = [](const Value* input) { return input != nullptr; };
    if (!op.allows_more && absl::c_any_of(unmentioned, is_given)) return false;

    match_.nodes.push_back(&node);
    if (FitAll(pairings, rest)) return true;
    if (node.op().traits.commutative && node.num_inputs() == 2) {
      for (auto& [term, value] : pairings) {
        value = node.input(value == node.input(0) ? 1 : 0);
      }
      if (node.input(0) != node.input(1) && FitAll(pairings, rest)) return true;
    }
    match_.nodes.pop_back();
    return false;
  }

  static std::optional<int> InputNamed(const std::string& name,
                                       const Node& node) {
    const Op::PortKey* key = Op::FindKey(node.op().input_keys, name);
    if (key == nullptr || key->port < 0) return std::nullopt;
    return node.InputIndex(name);
  }

  // An attribute also goes by the name of the input that it later became.
  static const AttrValue& AttrNamed(const std::string& name, const Node& node) {
    for (const Op::Attr& attr : node.op().attrs) {
      if (attr.input == name) return node.attr(attr.name);
    }
    return node.attr_or_empty(name);
  }

  bool FitAll(absl::Span<const Pairing> pairings, RestOfMatch rest) {
    if (pairings.empty()) return rest();
    return Fit(*pairings[0].first, pairings[0].second,
               [&] { return FitAll(pairings.subspan(1), rest); });
  }

  PatternMatch& match_;
};

}  // namespace

bool FindMatch(const PatternTerm& term, Value* value, PatternMatch& match,
               absl::FunctionRef<bool()> accept) {
  return PatternSearch(match).Fit(term, value, accept);
}

std::optional<double> OnlyNumberOf(const Value* value) {
  const std::optional<ListedNumbers> numbers = NumbersOf(value);
  if (!numbers || numbers->elements.size() != 1) return std::nullopt;
  return numbers->elements.front();
}

}  // namespace opforge
