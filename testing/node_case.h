#ifndef OPFORGE_TESTING_NODE_CASE_H_
#define OPFORGE_TESTING_NODE_CASE_H_

// One node and its inputs, written as text, for testing/matchers.h.

#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/ir.h"
#include "graph/specs/attr_value.h"

#pragma GCC visibility push(default)

namespace opforge {

// An attribute, from a literal of its kind.
struct AttrLiteral : Attribute {
  AttrLiteral(const char* name, AttrValue value)
      : Attribute{name, std::move(value)} {}
  AttrLiteral(const char* name, int value)
      : AttrLiteral(name, AttrValue::OfInt(value)) {}
  AttrLiteral(const char* name, double value)
      : AttrLiteral(name, AttrValue::OfFloat(static_cast<float>(value))) {}
  AttrLiteral(const char* name, const char* value)
      : AttrLiteral(name, AttrValue::OfString(value)) {}
  AttrLiteral(const char* name, DataType value)
      : AttrLiteral(name, AttrValue::OfType(value)) {}
  AttrLiteral(const char* name, std::initializer_list<int64_t> value)
      : AttrLiteral(name, AttrValue::OfListInt(value)) {}
};

// One node on inputs of these types. "" leaves an input out, and elements may
// follow a type: "int64[2] = [n, -1]", "float32[] = [0.5]".
struct NodeCase {
  NodeCase& Version(int value) {
    version = value;
    return *this;
  }
  NodeCase& Outputs(int count) {
    num_outputs = count;
    return *this;
  }

  std::string domain;
  std::string op;
  std::vector<std::string> inputs;
  std::vector<AttrLiteral> attrs;
  // 0 for the newest.
  int version = 0;
  int num_outputs = 1;
};

NodeCase Onnx(std::string op, std::vector<std::string> inputs,
              std::vector<AttrLiteral> attrs = {});

void PrintTo(const NodeCase& node, std::ostream* out);

// From "float32[batch, 2*n, ?]", "int64[]" or "bool[...]".
absl::StatusOr<ValueType> ParseTensorType(absl::string_view text,
                                          DimTable& table);

// A value of `graph` as NodeCase describes an input; null for "".
absl::StatusOr<Value*> AddCaseInput(Graph& graph, absl::string_view text);

struct InferredCase {
  // Of the outputs, joined by "; ".
  std::string types;
  std::vector<std::string> conditions;
  // Empty unless inference refuses the node.
  std::string error;
};

// Fails where the case itself is miswritten, or names an unknown op.
absl::StatusOr<InferredCase> InferCase(const NodeCase& node);

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_TESTING_NODE_CASE_H_
