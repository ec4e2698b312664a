#include "shape_infer/disputes/dispute.h"

#include <cmath>
#include <utility>

#include "graph/base/hash_table.h"

namespace opforge {
namespace {

// By domain and op.
using DisputeRules =
    HashMap<std::pair<absl::string_view, absl::string_view>, DisputeRule>;

DisputeRules& AllDisputeRules() {
  static auto* const rules = new DisputeRules;
  return *rules;
}

bool HoldsNan(const Tensor& tensor) {
  if (!IsFloating(tensor.dtype())) return false;
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    if (std::isnan(tensor.DoubleAt(i))) return true;
  }
  return false;
}

// ONNX seldom says what an op makes of NaN, and runtimes differ in nearly every
// op that compares elements.
bool ComputesOnNan(const InferContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.has_input(i) && context.constant(i) == nullptr) return false;
  }
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.has_input(i) && HoldsNan(*context.constant(i))) return true;
  }
  return false;
}

}  // namespace

Dispute FindDispute(InferContext& context) {
  const Op& op = context.node().op();
  const auto rule = AllDisputeRules().find({op.domain, op.name});
  if (rule != AllDisputeRules().end()) {
    const Dispute dispute = rule->second(context);
    if (dispute != Dispute::kNone) return dispute;
  }
  return ComputesOnNan(context) ? Dispute::kElements : Dispute::kNone;
}

DisputeRegistrar::DisputeRegistrar(const OpDomain& domain, const char* op,
                                   DisputeRule rule) {
  AllDisputeRules()[{domain.name, op}] = rule;
}

}  // namespace opforge
