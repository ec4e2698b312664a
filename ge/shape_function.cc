// A GraphEngine function sees -1 for a symbolic dim. Many compute with it as if
// it were a size, so that `dim + 3` comes out as 2, or refuse it. So the
// function also runs on sample sizes, and only what every run agrees on is
// believed. The samples take claims away and never add one.

#include "ge/shape_function.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#include "ge/convert.h"
#include "graph/base/hash_table.h"
#include "graph/registry.h"
#include "graph/status.h"

namespace ge {
namespace {

using opforge::Dim;
using opforge::InferContext;

// Large, and divisible by every number up to 16.
constexpr int64_t kLargeSample = 720720;
constexpr size_t kMaxSamples = 8;

absl::Status Call(const ShapeFunctions& functions, ShapeCall& call) {
  const auto run = [&](const ShapeFunction& function, const char* what) {
    const graphStatus code = function ? function(call) : GRAPH_SUCCESS;
    if (code == GRAPH_SUCCESS) return absl::OkStatus();
    if (code == GRAPH_FAILED) return opforge::Invalid("its ", what, " failed");
    return opforge::Invalid("its ", what, " failed with code ", code);
  };
  OPFORGE_RETURN_IF_ERROR(run(functions.verify, "verifier"));
  if (functions.classic) return run(functions.classic, "shape function");
  OPFORGE_RETURN_IF_ERROR(run(functions.types, "type function"));
  return run(functions.shapes, "shape function");
}

ShapeCall PrepareCall(InferContext& context) {
  ShapeCall call = {.context = &context};
  for (int i = 0; i < context.num_inputs(); ++i) {
    call.input_dims.push_back(context.has_input(i) ? ToDims(context.shape(i))
                                                   : std::vector<int64_t>());
  }
  for (int i = 0; i < context.num_outputs(); ++i) {
    call.outputs.push_back({.dtype = context.output(i).dtype});
  }
  return call;
}

// What the inputs leave open.
struct Unknowns {
  struct Place {
    int input;
    int axis;
    // From 0, and the same where the dims are.
    int64_t number;
  };

  bool dtype = false;
  bool rank = false;
  std::vector<Place> dims;
  // The inputs' own sizes are there for a function that wants two dims equal.
  std::vector<int64_t> samples = {1, kLargeSample};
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
      std::vector<int64_t>& samples = unknowns.samples;
      if (!dim.is_constant()) {
        auto number = static_cast<int64_t>(unknowns.dims.size());
        if (dim.is_symbolic())
          number = numbers.try_emplace(dim, number).first->second;
        unknowns.dims.push_back({i, axis, number});
      } else if (dim.value() > 0 && samples.size() < kMaxSamples &&
                 std::count(samples.begin(), samples.end(), dim.value()) == 0) {
        samples.push_back(dim.value());
      }
    }
  }
  return unknowns;
}

// The calls that succeed with each sample for all dims, or with a different
// size for each.
std::vector<ShapeCall> CallOnSamples(const ShapeFunctions& functions,
                                     const Unknowns& unknowns,
                                     InferContext& context) {
  std::vector<ShapeCall> calls;
  const auto attempt = [&](int64_t size, int64_t step) {
    ShapeCall call = PrepareCall(context);
    for (const Unknowns::Place& at : unknowns.dims) {
      call.input_dims[at.input][at.axis] = size + step * at.number;
    }
    if (Call(functions, call).ok()) calls.push_back(std::move(call));
  };
  for (const int64_t size : unknowns.samples) attempt(size, 0);
  attempt(2 * kLargeSample, kLargeSample);
  return calls;
}

// {-1} is also GraphEngine's UNKNOWN_SHAPE, which functions give for any rank.
bool HasRank(const std::vector<int64_t>& dims) {
  return dims.size() != 1 ||
         (dims[0] != UNKNOWN_DIM && dims[0] != UNKNOWN_DIM_NUM);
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

opforge::Shape AgreedShape(const std::vector<int64_t>& claim,
                           const std::vector<ShapeCall>& sampled, int output) {
  if (claim.size() > opforge::kMaxRank) return {};
  const int rank = static_cast<int>(claim.size());
  if (sampled.empty()) {
    return HasRank(claim) ? opforge::Shape::OfRank(rank) : opforge::Shape();
  }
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

// Registering a verifier or a type function alone must not cost the op the rule
// that it would have inherited.
absl::Status ApplyBuiltinRules(InferContext& context) {
  const opforge::Op& op = context.node().op();
  const absl::StatusOr<const opforge::Op*> builtin =
      opforge::Registry::Builtin().Find(op.domain, op.name, op.version);
  if (!builtin.ok() || (op.base == nullptr && (*builtin)->spec != op.spec)) {
    return absl::OkStatus();
  }
  for (const opforge::Rule& rule : (*builtin)->shape_rules) {
    OPFORGE_RETURN_IF_ERROR(rule(context));
    OPFORGE_RETURN_IF_ERROR(context.status());
  }
  return absl::OkStatus();
}

absl::Status ApplyFunctions(const ShapeFunctions& functions,
                            InferContext& context) {
  if (!functions.classic && !functions.shapes) {
    OPFORGE_RETURN_IF_ERROR(ApplyBuiltinRules(context));
  }
  const Unknowns unknowns = FindUnknowns(context);
  if (unknowns.dtype) return absl::OkStatus();
  std::vector<ShapeCall> sampled;
  if (!unknowns.rank && !unknowns.dims.empty()) {
    sampled = CallOnSamples(functions, unknowns, context);
  }
  ShapeCall call = PrepareCall(context);
  if (absl::Status status = Call(functions, call); !status.ok()) {
    // If it is only what a run will know that is missing, the run decides.
    if (sampled.empty() && !unknowns.rank && !call.lacked_elements) {
      return status;
    }
    return TakeTypes(sampled.empty() ? call : sampled[0], context);
  }
  OPFORGE_RETURN_IF_ERROR(TakeTypes(call, context));
  // No samples can cover every rank.
  if (unknowns.rank) return absl::OkStatus();

  for (int i = 0; i < context.num_outputs(); ++i) {
    const std::vector<int64_t>& claim = call.outputs[i].dims;
    OPFORGE_ASSIGN_OR_RETURN(const opforge::Shape shape,
                             unknowns.dims.empty()
                                 ? ConcreteShape(claim, i)
                                 : AgreedShape(claim, sampled, i));
    context.SetShape(
        i, context.Unify(context.output(i).shape, shape,
                         "the shape function must agree with the equation"));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterShapeFunctions(const opforge::OpDomain& domain, const char* op,
                            const ShapeFunctions& functions) {
  static std::mutex mutex;
  static auto* const registered =
      new std::map<std::pair<std::string, std::string>, ShapeFunctions>;
  const std::scoped_lock lock(mutex);
  ShapeFunctions& all = (*registered)[{domain.name, op}];
  for (const auto member :
       {&ShapeFunctions::verify, &ShapeFunctions::types,
        &ShapeFunctions::shapes, &ShapeFunctions::classic}) {
    if (functions.*member) all.*member = functions.*member;
  }
  opforge::Registry::Global().AddShapeRule(
      domain.name, op,
      [all](InferContext& context) { return ApplyFunctions(all, context); });
}

}  // namespace ge
