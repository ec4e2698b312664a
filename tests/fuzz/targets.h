#ifndef OPFORGE_TESTS_FUZZ_TARGETS_H_
#define OPFORGE_TESTS_FUZZ_TARGETS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"

// Each target takes any bytes. A refusal is fine, so a target fails only where
// opforge contradicts itself; the sanitizers find the rest.

namespace opforge::fuzz {

// Writing or running a model fills its sparse and repeated tensors, which may
// rightly take gigabytes.
bool HasLargeConstant(const Graph& graph);

// Loads a model, infers, annotates, converts and simplifies it.
absl::Status CheckModel(absl::string_view bytes);
// The same, but its ONNX need not load: a stored model passes on unread what it
// kept of the ONNX file that it came from.
absl::Status CheckStoredModel(absl::string_view bytes);
absl::Status CheckNpy(absl::string_view bytes);
// An expression over the sizes a, b and c.
absl::Status CheckDimExpression(absl::string_view text);
// Comparisons of the sizes a, b and c, such as "1 <= a <= 8 and b == a + c".
absl::Status CheckConstraints(absl::string_view text);
// A shape equation, and then a line for each input, as NodeCase writes them.
absl::Status CheckEquation(absl::string_view text);
absl::Status CheckTypeSet(absl::string_view text);
// A pattern, which is tried on every node of a fixed graph.
absl::Status CheckPattern(absl::string_view text);
// Each byte is a choice in making a graph, which is run with and without
// fusion.
absl::Status CheckFusion(absl::string_view choices);
// Runs a model on made-up inputs, with and without fusion.
absl::Status CheckRun(absl::string_view bytes);

}  // namespace opforge::fuzz

#endif  // OPFORGE_TESTS_FUZZ_TARGETS_H_
