#ifndef OPFORGE_TESTS_SUPPORT_INFER_H_
#define OPFORGE_TESTS_SUPPORT_INFER_H_

// One-line shape tests:
//   EXPECT_THAT(Onnx("Gather", {"float32[n, 8]", "int64[k]"}),
//               Infers("float32[k, 8]"));
//   EXPECT_THAT(Onnx("Gather", {"float32[n]", "int64[k]"}, {{"axis", 1}}),
//               IsRefused("rank 1"));

#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "graph/attr_value.h"
#include "graph/ir.h"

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

// A value of `graph` as NodeCase describes one.
Value* AddTestInput(Graph& graph, const std::string& text);

// The outputs' types, joined by "; ". A size that depends on the data is named
// after the op: "int64[2, nonzero_0]".
testing::Matcher<const NodeCase&> Infers(const std::string& types);
// It is accepted, and this is among the conditions: "k <= n".
testing::Matcher<const NodeCase&> Requires(const std::string& condition);
// It is refused, with this in the message.
testing::Matcher<const NodeCase&> IsRefused(const std::string& words);

}  // namespace opforge

#endif  // OPFORGE_TESTS_SUPPORT_INFER_H_
