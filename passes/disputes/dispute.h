#ifndef OPFORGE_PASSES_DISPUTES_DISPUTE_H_
#define OPFORGE_PASSES_DISPUTES_DISPUTE_H_

// A result is disputed where the op's specification leaves it open, or where
// runtimes disagree on it. An example is a cast of 300.0 to uint8. opforge's
// kernels give such a case one answer, but a model that another runtime will
// run must not have that answer written into it.

#include <cstdint>

#include "graph/infer_context.h"
#include "graph/specs/op_domain.h"
#include "graph/status.h"
#include "shape_infer/shape_inference.h"

namespace opforge {

// What is disputed about a node that its shape rule has accepted, judging by
// the inputs that `context` knows.
Dispute FindDispute(InferContext& context);

using DisputeRule = Dispute (*)(InferContext&);

// How an op treats the last bits of floats. An ONNX op that says nothing, and
// does more than move elements, is taken to be approximate, as Exp is.
enum class Rounding : uint8_t {
  kApproximate,
  // Every runtime gives the same bits, as for Add.
  kExact,
  // It is exact, but the last bit of an input may decide the whole result, as
  // for Floor. An elementwise op that gives another type, such as Less or Cast,
  // counts as stepwise without saying so.
  kStepwise,
};

// What the macros below expand to. It runs only while the library loads.
struct DisputeRegistrar {
  DisputeRegistrar(const OpDomain& domain, const char* op, DisputeRule rule);
  DisputeRegistrar(const OpDomain& domain, const char* op, Rounding rounding);
};

}  // namespace opforge

// Registers a DisputeRule for a built-in op in the domain of the enclosing
// namespace. The rule need not look for NaN, which is disputed for every op.
#define REG_DISPUTE_RULE(op, ...)                          \
  static const ::opforge::DisputeRegistrar OPFORGE_CONCAT( \
      kOpforgeDispute, __COUNTER__)(kOpforgeDomain, #op, __VA_ARGS__)
#define REG_ROUNDING(op, rounding) \
  REG_DISPUTE_RULE(op, ::opforge::Rounding::rounding)

#endif  // OPFORGE_PASSES_DISPUTES_DISPUTE_H_
