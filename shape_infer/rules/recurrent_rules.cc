// Shape rules of RNN, GRU and LSTM.

#include "graph/infer_context.h"
#include "ops_proto/domains.h"
#include "shape_infer/rules/operands.h"

namespace opforge::onnx {
namespace {

struct Cell {
  int gates;
  int activations;
};

absl::Status CheckActivations(const InferContext& context, int for_each,
                              int directions) {
  const auto count = std::ssize(context.attr("activations").AsListString());
  const int wanted = for_each * directions;
  // RNN's default lists two, whatever the direction.
  if (count == 0 || count == wanted || (for_each == 1 && count == 2))
    return absl::OkStatus();
  return Invalid("activations must have ", wanted, " entries, but has ", count);
}

Dim HiddenSize(InferContext& context) {
  const AttrValue& stated = context.attr("hidden_size");
  if (!stated.has_value()) return DimAt(context.shape(2), 2);
  context.Require(LessEqual(1, stated.AsInt()), "hidden_size must be positive");
  return stated.AsInt();
}

absl::Status InferRecurrent(InferContext& context, Cell cell) {
  const int directions =
      context.attr("direction").AsString() == "bidirectional" ? 2 : 1;
  OPFORGE_RETURN_IF_ERROR(
      CheckActivations(context, cell.activations, directions));
  OPFORGE_ASSIGN_OR_RETURN(const Shape input, context.ShapeOfRank(0, 3));
  const bool batch_first = context.attr("layout").AsBool();
  const Dim steps = input[batch_first ? 1 : 0];
  const Dim hidden = HiddenSize(context);
  const Dim rows = hidden * cell.gates;
  RequireShape(context, 1, {directions, rows, input[2]},
               "W must be [directions, gates * hidden_size, features]");
  RequireShape(context, 2, {directions, rows, hidden},
               "R must be [directions, gates * hidden_size, hidden_size]");
  RequireShape(context, 3, {directions, rows * 2},
               "B must be [directions, 2 * gates * hidden_size]");
  RequireShape(context, 7, {directions, hidden * 3},
               "P must be [directions, 3 * hidden_size]");
  const Dim batch =
      RequireShape(context, 4, {input[batch_first ? 0 : 1]},
                   "sequence_lens must have an entry for each sample")[0];

  Shape state = batch_first ? Shape{batch, directions, hidden}
                            : Shape{directions, batch, hidden};
  for (const int index : {5, 6}) {
    state = RequireShape(context, index, state,
                         "an initial state must have hidden_size entries for "
                         "each direction and sample");
  }
  Shape history = state;
  history.dims().insert(history.dims().begin() + (batch_first ? 1 : 0), steps);
  context.SetShape(0, history);
  context.SetShape(1, state);
  context.SetShape(2, state);
  return absl::OkStatus();
}

absl::Status InferRnn(InferContext& context) {
  return InferRecurrent(context, {.gates = 1, .activations = 1});
}

absl::Status InferGru(InferContext& context) {
  return InferRecurrent(context, {.gates = 3, .activations = 2});
}

absl::Status InferLstm(InferContext& context) {
  return InferRecurrent(context, {.gates = 4, .activations = 3});
}

REG_SHAPE_RULE(RNN, InferRnn);
REG_SHAPE_RULE(GRU, InferGru);
REG_SHAPE_RULE(LSTM, InferLstm);

}  // namespace
}  // namespace opforge::onnx
