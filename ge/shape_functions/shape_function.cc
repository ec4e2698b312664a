// A GraphEngine function sees -1 for a symbolic dim. Many compute with it as if
// it were a size, so that `dim + 3` comes out as 2, and some refuse it. So the
// function is also called with sample sizes in place of -1, and whatever it
// then says differently is withdrawn. A sample never adds a size or a fault.

#include "ge/shape_functions/shape_function.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "ge/error_log.h"
#include "ge/shape_functions/replaced_rule.h"
#include "ge/tensors/convert.h"
#include "graph/base/hash_table.h"
#include "graph/registry.h"
#include "graph/status.h"

namespace ge {
namespace {

using opforge::Dim;
using opforge::InferContext;

// A correct function may divide by part of a size, as in `n / (c / 16)`, and a
// small sample would make it divide by zero. This one is divisible by 64, and
// by every number up to 16.
constexpr int64_t kSample = 2882880;
// It keeps the work in proportion for a node with thousands of inputs.
constexpr int kMaxMatchAttempts = 32;

absl::Status Call(const ShapeFunctions& functions, ShapeCall& call) {
  OPFORGE_RETURN_IF_ERROR(CallLogged(functions.verify, call, "verifier"));
  if (functions.classic) {
    return CallLogged(functions.classic, call, "shape function");
  }
  OPFORGE_RETURN_IF_ERROR(CallLogged(functions.types, call, "type function"));
  return CallLogged(functions.shapes, call, "shape function");
}

// What is not known of a node's inputs.
struct Unknowns {
  struct Place {
    int input;
    int axis;
    // Counts from 0. Places that hold the same symbolic dim share a number.
    int64_t number;
  };

  bool dtype = false;
  bool rank = false;
  std::vector<Place> dims;
};

Unknowns FindUnknowns(const InferContext& context) {
  Unknowns unknowns;
  opforge::HashMap<Dim, int64_t> numbers;
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (!context.has_input(i)) continue;
    const opforge::Shape& shape = context.shape(i);
    unknowns.dtype |= !context.input(i).has_dtype();
    unknowns.rank |= !shape.has_rank();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const Dim dim = shape[axis];
      if (dim.is_constant()) continue;
      auto number = static_cast<int64_t>(unknowns.dims.size());
      if (dim.is_symbolic()) {
        number = numbers.try_emplace(dim, number).first->second;
      }
      unknowns.dims.push_back({i, axis, number});
    }
  }
  return unknowns;
}

// A function that wants two inputs to agree refuses [n] beside [3], and every
// sample for n too, although n may be 3. So this lets fixed dims of the other
// inputs take the sample as well: each alone, and then all that are on the same
// axis as an unknown dim. Gives the first call that succeeds.
std::optional<ShapeCall> CallOnMatchedSamples(const ShapeFunctions& functions,
                                              const Unknowns& unknowns,
                                              ShapeCall prepared) {
  const auto give_sample = [](ShapeCall& call, int input, int axis) {
    call.input_dims[input][axis] = kSample;
    call.constants[input] = nullptr;
  };
  std::set<int> open_inputs;
  std::set<int> open_axes;
  for (const Unknowns::Place& at : unknowns.dims) {
    give_sample(prepared, at.input, at.axis);
    open_inputs.insert(at.input);
    open_axes.insert(at.axis);
  }
  ShapeCall aligned = prepared;
  int attempts = 0;
  for (int input = 0; input < std::ssize(prepared.input_dims); ++input) {
    if (open_inputs.size() == 1 && open_inputs.contains(input)) continue;
    const std::vector<int64_t>& dims = prepared.input_dims[input];
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      if (dims[axis] == kSample) continue;
      if (open_axes.contains(axis)) give_sample(aligned, input, axis);
      if (++attempts > kMaxMatchAttempts) continue;
      ShapeCall call = prepared;
      give_sample(call, input, axis);
      if (Call(functions, call).ok()) return call;
    }
  }
  if (Call(functions, aligned).ok()) return aligned;
  return std::nullopt;
}

// Makes the `prepared` call three times: with the unknown dims all equal,
// rising, and falling. Gives the calls that succeed.
std::vector<ShapeCall> CallOnSamples(const ShapeFunctions& functions,
                                     const Unknowns& unknowns,
                                     const ShapeCall& prepared) {
  std::vector<ShapeCall> calls;
  const auto attempt = [&](int64_t first, int64_t step) {
    ShapeCall call = prepared;
    for (const Unknowns::Place& at : unknowns.dims) {
      call.input_dims[at.input][at.axis] = kSample * (first + step * at.number);
    }
    if (Call(functions, call).ok()) calls.push_back(std::move(call));
  };
  attempt(1, 0);
  attempt(2, 1);
  attempt(std::ssize(unknowns.dims) + 2, -1);
  if (!calls.empty()) return calls;
  if (auto matched = CallOnMatchedSamples(functions, unknowns, prepared)) {
    calls.push_back(*std::move(matched));
  }
  return calls;
}

absl::StatusOr<opforge::Shape> ConcreteShape(const std::vector<int64_t>& dims,
                                             int output) {
  if (!HasRank(dims)) return opforge::Shape();
  if (dims.size() > opforge::kMaxRank ||
      std::any_of(dims.begin(), dims.end(),
                  [](int64_t dim) { return dim < UNKNOWN_DIM; })) {
    return opforge::Invalid("its shape function gave output ", output,
                            " the shape ", opforge::SizesToString(dims));
  }
  opforge::Shape shape = opforge::Shape::OfSizes(dims);
  std::replace(shape.dims().begin(), shape.dims().end(), Dim(UNKNOWN_DIM),
               Dim::Unknown());
  return shape;
}

// Keeps the parts of `claim` that every sampled call repeats. A function that
// refuses all samples wants a small size, which often decides the rank.
opforge::Shape AgreedShape(const std::vector<int64_t>& claim,
                           const std::vector<ShapeCall>& sampled, int output) {
  if (claim.size() > opforge::kMaxRank || sampled.empty()) return {};
  const int rank = static_cast<int>(claim.size());
  opforge::Shape shape = opforge::Shape::OfSizes(claim);
  for (const ShapeCall& call : sampled) {
    const std::vector<int64_t>& dims = call.outputs[output].dims;
    if (!HasRank(dims) || dims.size() != claim.size()) return {};
    for (int axis = 0; axis < rank; ++axis) {
      if (claim[axis] < 0 || dims[axis] != claim[axis])
        shape[axis] = Dim::Unknown();
    }
  }
  return claim == std::vector{UNKNOWN_DIM_NUM} ? opforge::Shape() : shape;
}

absl::Status TakeTypes(const ShapeCall& call, InferContext& context) {
  const opforge::Op& op = context.node().op();
  for (int port = 0; port < std::ssize(op.outputs); ++port) {
    const opforge::PortRange range = context.node().OutputRange(port);
    for (int i = range.begin; i < range.end(); ++i) {
      const DataType given = call.outputs[i].dtype;
      DataType& known = context.output(i).dtype;
      if (given == DT_UNDEFINED || given == known) continue;
      const opforge::TypeSet allowed = known == DT_UNDEFINED
                                           ? op.outputs[port].types
                                           : opforge::TypeSet{known};
      if (!allowed.Contains(given)) {
        return opforge::Invalid(
            "its shape function makes output ", op.outputs[port].name, " ",
            DataTypeName(given),
            ", but it must be one of: ", allowed.ToString());
      }
      known = given;
    }
  }
  return absl::OkStatus();
}

// While a graph is being built, this also tells FormatFlow which formats the
// classic function gives the outputs.
absl::StatusOr<NodeFormats> FormatsFor(const ShapeFunctions& functions,
                                       InferContext& context) {
  FormatFlow* flow = FormatFlow::Running();
  if (flow == nullptr) return RecordedFormats(context.node());
  return flow->Settle(context.node(), [&](const NodeFormats& formats) {
    ShapeCall call = PrepareCall(context, formats);
    if (functions.classic) Call(functions, call).IgnoreError();
    return call.formats.outputs;
  });
}

// The nodes after this one were told its formats when the graph was built. If
// its function brings in another one only now, they would compute with the
// wrong one.
absl::Status CheckNoNewFormat(const NodeFormats& recorded,
                              const ShapeCall& call) {
  const opforge::Node& node = call.context->node();
  for (int i = 0; i < node.num_outputs(); ++i) {
    const Format given = call.formats.outputs[i];
    const bool was_passed_on = recorded.outputs[i] != FORMAT_ND &&
                               node.output(i) != nullptr &&
                               !node.output(i)->uses().empty();
    if (was_passed_on && given != recorded.outputs[i] &&
        std::count(recorded.inputs.begin(), recorded.inputs.end(), given) ==
            0) {
      return opforge::Invalid(
          "its shape function gives output ", i, " format ",
          static_cast<int>(given), ", but the graph was built with format ",
          static_cast<int>(recorded.outputs[i]),
          " there; give the output's description the right format");
    }
  }
  return absl::OkStatus();
}

// What the functions say of a node.
struct Answer {
  // Empty where the shapes are left to each run.
  std::vector<opforge::Shape> shapes;
  // The calls that succeeded with a size for every dim of the inputs.
  std::vector<ShapeCall> concrete_calls;
};

// It sets the outputs' element types, but not their shapes.
absl::StatusOr<Answer> AskFunctions(const ShapeFunctions& functions,
                                    opforge::Layer layer,
                                    InferContext& context) {
  Answer answer;
  const Unknowns unknowns = FindUnknowns(context);
  if (unknowns.dtype) return answer;
  OPFORGE_ASSIGN_OR_RETURN(const NodeFormats formats,
                           FormatsFor(functions, context));
  ShapeCall call = PrepareCall(context, formats);
  std::vector<ShapeCall>& sampled = answer.concrete_calls;
  if (!unknowns.rank && !unknowns.dims.empty()) {
    sampled = CallOnSamples(functions, unknowns, call);
  }
  if (absl::Status status = Call(functions, call); !status.ok()) {
    // A refusal is no fault if it may come from what only a run will know.
    // Samples are never small, so the replaced rule has a say as well, unless
    // the op has a verifier to narrow it.
    const bool may_pass_in_a_run =
        !sampled.empty() || unknowns.rank || call.lacked_elements ||
        (!unknowns.dims.empty() && !functions.verify &&
         ReplacedRule(layer, context).AgreesWith({}, {}));
    if (!may_pass_in_a_run) return status;
    OPFORGE_RETURN_IF_ERROR(
        TakeTypes(sampled.empty() ? call : sampled[0], context));
    return answer;
  }
  OPFORGE_RETURN_IF_ERROR(CheckNoNewFormat(formats, call));
  OPFORGE_RETURN_IF_ERROR(TakeTypes(call, context));
  // No samples can cover every rank.
  if (unknowns.rank) return answer;

  for (int i = 0; i < context.num_outputs(); ++i) {
    const std::vector<int64_t>& claim = call.outputs[i].dims;
    OPFORGE_ASSIGN_OR_RETURN(answer.shapes.emplace_back(),
                             unknowns.dims.empty()
                                 ? ConcreteShape(claim, i)
                                 : AgreedShape(claim, sampled, i));
  }
  if (unknowns.dims.empty()) answer.concrete_calls.push_back(std::move(call));
  return answer;
}

absl::Status ApplyFunctions(const ShapeFunctions& functions,
                            opforge::Layer layer, InferContext& context) {
  const bool gives_shapes = functions.classic || functions.shapes;
  // With only a verifier or a type function, the op still needs that rule.
  if (!gives_shapes) {
    OPFORGE_RETURN_IF_ERROR(ReplacedRule(layer, context).Apply());
  }
  OPFORGE_ASSIGN_OR_RETURN(Answer answer,
                           AskFunctions(functions, layer, context));
  // A run has no symbols to keep.
  if (gives_shapes && context.reasoner() != nullptr) {
    const ReplacedRule replaced(layer, context);
    if (replaced.AgreesWith(answer.concrete_calls, answer.shapes)) {
      OPFORGE_RETURN_IF_ERROR(replaced.Apply());
    }
  }
  for (int i = 0; i < std::ssize(answer.shapes); ++i) {
    context.SetShape(
        i, context.Unify(context.output(i).shape, answer.shapes[i],
                         "the shape function must agree with the equation"));
  }
  return absl::OkStatus();
}

struct FunctionTable {
  static FunctionTable& Get() {
    static auto* const table = new FunctionTable;
    return *table;
  }

  std::mutex mutex;
  // The outer keys are a domain and an op's name.
  std::map<std::pair<std::string, std::string>,
           std::map<opforge::Layer, std::shared_ptr<const ShapeFunctions>>>
      functions;
};

}  // namespace

ShapeCall PrepareCall(InferContext& context, const NodeFormats& formats) {
  ShapeCall call = {.context = &context, .formats = formats};
  for (int i = 0; i < context.num_inputs(); ++i) {
    call.input_dims.push_back(context.has_input(i) ? ToDims(context.shape(i))
                                                   : std::vector<int64_t>());
    call.constants.push_back(context.constant(i));
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    call.outputs.push_back({.dtype = context.output(i).dtype});
  }
  return call;
}

absl::Status CallLogged(const ShapeFunction& function, ShapeCall& call,
                        const char* what) {
  if (!function) return absl::OkStatus();
  ErrorLog log;
  const ErrorLog::Scope scope(log);
  return log.StatusOf(function(call), what);
}

void RegisterShapeFunctions(const opforge::OpDomain& domain, const char* op,
                            const ShapeFunctions& functions) {
  FunctionTable& table = FunctionTable::Get();
  const std::scoped_lock lock(table.mutex);
  auto& registered = table.functions[{domain.name, op}][domain.layer];
  ShapeFunctions all = registered == nullptr ? ShapeFunctions() : *registered;
  for (const auto member : {&ShapeFunctions::format, &ShapeFunctions::verify,
                            &ShapeFunctions::types, &ShapeFunctions::shapes,
                            &ShapeFunctions::classic}) {
    if (functions.*member) all.*member = functions.*member;
  }
  registered = std::make_shared<ShapeFunctions>(all);
  // FormatFlow calls a format function, which is no part of the rule.
  if (functions.format) return;
  opforge::Registry::Of(domain.layer)
      .AddShapeRule(domain.name, op,
                    [all, layer = domain.layer](InferContext& context) {
                      return ApplyFunctions(all, layer, context);
                    });
}

std::shared_ptr<const ShapeFunctions> FindShapeFunctions(
    const opforge::Op& op) {
  FunctionTable& table = FunctionTable::Get();
  const std::scoped_lock lock(table.mutex);
  const auto found = table.functions.find({op.domain, op.name});
  return found == table.functions.end() ? nullptr
                                        : found->second.rbegin()->second;
}

}  // namespace ge
