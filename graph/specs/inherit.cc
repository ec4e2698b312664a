#include "graph/specs/inherit.h"

#include <algorithm>
#include <vector>

#include "graph/evaluate.h"

namespace opforge {
namespace {

bool PortsAgree(const std::vector<Op::Port>& a,
                const std::vector<Op::Port>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const Op::Port& x, const Op::Port& y) {
                      return x.name == y.name && x.arity == y.arity;
                    });
}

// A declaration that states no traits takes those of the base. It is not taken
// to be elementwise or commutative if it adds an attribute or has an equation
// of its own, because either may pair up the elements in another way.
void InheritTraits(const Op& base, Op& op) {
  if (!op.spec->traits.empty()) return;
  op.traits = base.traits;
  const bool adds_attr = std::any_of(
      op.attrs.begin(), op.attrs.end(),
      [&](const Op::Attr& own) { return base.FindAttr(own.name) == nullptr; });
  if (adds_attr || (!op.equation.empty() && op.equation != base.equation)) {
    op.traits.elementwise = false;
    op.traits.commutative = false;
  }
}

// Whether the node's attributes are such as `base` accepts.
bool AttrsSuit(const Op& base, const Node& node) {
  return std::all_of(
      base.attrs.begin(), base.attrs.end(), [&](const Op::Attr& attr) {
        const AttrValue& value = node.attr(attr.name);
        if (!value.has_value())
          return !attr.required && !attr.default_value.has_value();
        return attr.allowed.empty() ||
               std::count(attr.allowed.begin(), attr.allowed.end(), value) > 0;
      });
}

// Whether a node of `op` can have attributes that `base` would refuse.
bool LoosensAttrs(const Op& base, const Op& op) {
  return std::any_of(
      base.attrs.begin(), base.attrs.end(), [&](const Op::Attr& attr) {
        const Op::Attr* own = op.FindAttr(attr.name);
        if (own == nullptr) return attr.required;
        const bool may_lack_value =
            !own->required && !own->default_value.has_value();
        const bool needs_value =
            attr.required || attr.default_value.has_value();
        return (may_lack_value && needs_value) ||
               (!attr.allowed.empty() && own->allowed != attr.allowed);
      });
}

// A kernel of `base`, limited to the nodes of `op` that `base` accepts too.
Kernel Narrowed(Kernel kernel, const Op& base, const Op& op) {
  for (const Op::Port& port : base.inputs) {
    kernel.Types(port.name.c_str(), port.types);
  }
  for (const Op::Port& port : base.outputs) {
    // A type variable ties the others to an input or an attribute.
    if (port.variable < 0 && base.FindInput(port.name) < 0) {
      kernel.Types(port.name.c_str(), port.types);
    }
  }
  if (LoosensAttrs(base, op)) {
    kernel.When([&base, predicate = kernel.predicate](
                    const Node& node,
                    absl::Span<const ValueType* const> inputs) {
      return AttrsSuit(base, node) && (!predicate || predicate(node, inputs));
    });
  }
  return kernel;
}

// Makes each of the op's kernels run `rules` before it does its own work.
void BindKernelsTo(const std::vector<Rule>& rules, Op& op,
                   std::deque<Kernel>& kernel_store) {
  if (rules.empty()) return;
  for (const Kernel*& kernel : op.kernels) {
    Kernel& bound = kernel_store.emplace_back(*kernel);
    bound.run = [rules, unbound = kernel](KernelContext& context) {
      return RunAfterOwnRules(*unbound, rules, context);
    };
    // No step of the kernel may see shapes that the rules have not accepted.
    bound.prepare = nullptr;
    kernel = &bound;
  }
}

}  // namespace

bool CanInherit(const Op& op, const Op& base) {
  return PortsAgree(op.inputs, base.inputs) &&
         PortsAgree(op.outputs, base.outputs) &&
         std::all_of(op.attrs.begin(), op.attrs.end(),
                     [&](const Op::Attr& own) {
                       const Op::Attr* other = base.FindAttr(own.name);
                       return other == nullptr || other->kind == own.kind;
                     });
}

void Inherit(const Op& base, Op& op, std::deque<Kernel>& kernel_store) {
  op.base = &base;
  InheritTraits(base, op);
  // The base's code may ask for ports that only its other versions have.
  for (const auto keys : {&Op::input_keys, &Op::output_keys}) {
    (op.*keys).insert((op.*keys).end(), (base.*keys).begin(),
                      (base.*keys).end());
  }
  const int shift = static_cast<int>(op.type_variables.size());
  for (Op::TypeVariable variable : base.type_variables) {
    for (int& source : variable.promoted_from) source += shift;
    op.type_variables.push_back(std::move(variable));
  }
  for (const auto ports : {&Op::inputs, &Op::outputs}) {
    for (size_t i = 0; i < (op.*ports).size(); ++i) {
      Op::Port& own = (op.*ports)[i];
      const Op::Port& other = (base.*ports)[i];
      own.min_count = std::max(own.min_count, other.min_count);
      if (other.variable >= 0) own.variable = other.variable + shift;
    }
  }
  for (Op::Attr& own : op.attrs) {
    const Op::Attr* other = base.FindAttr(own.name);
    if (other != nullptr && own.allowed.empty()) own.allowed = other->allowed;
  }
  for (const Kernel* kernel : base.kernels) {
    op.kernels.push_back(
        &kernel_store.emplace_back(Narrowed(*kernel, base, op)));
  }
  if (op.equation.empty()) {
    op.equation = base.equation;
    op.shape_rules = base.shape_rules;
    op.value_rule = base.value_rule;
    op.row_rule = base.row_rule;
  } else {
    BindKernelsTo(base.shape_rules, op, kernel_store);
  }
  if (op.flops.empty() && op.equation == base.equation) op.flops = base.flops;
}

void RetireRules(Op& op, std::deque<Kernel>& kernel_store) {
  if (op.shape_rules.empty()) return;
  BindKernelsTo(op.shape_rules, op, kernel_store);
  // The FLOPS clause may use the names of the equation.
  if (!op.equation.empty()) op.flops.clear();
  op.equation.clear();
  op.shape_rules.clear();
  // These rely on the same checks, and only make inference and runs better.
  op.value_rule = nullptr;
  op.row_rule = nullptr;
}

}  // namespace opforge
