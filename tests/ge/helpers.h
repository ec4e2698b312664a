#ifndef OPFORGE_TESTS_GE_HELPERS_H_
#define OPFORGE_TESTS_GE_HELPERS_H_

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ge/array_ops.h"
#include "graph/ir.h"
#include "gtest/gtest.h"
#include "testing/node_case.h"

namespace ge {

inline op::Data Input(const char* name, const std::vector<int64_t>& dims = {2},
                      DataType type = DT_FLOAT) {
  op::Data data(name);
  data.update_input_desc_x(TensorDesc(Shape(dims), FORMAT_ND, type));
  return data;
}

template <typename T>
Tensor TensorOf(DataType type, const std::vector<int64_t>& dims,
                const std::vector<T>& elements) {
  return {TensorDesc(Shape(dims), FORMAT_ND, type),
          reinterpret_cast<const uint8_t*>(elements.data()),
          elements.size() * sizeof(T)};
}

inline Tensor Int64Vector(const std::vector<int64_t>& elements) {
  return TensorOf(DT_INT64, {static_cast<int64_t>(elements.size())}, elements);
}

template <typename T>
std::vector<T> ElementsOf(const Tensor& tensor) {
  const auto* begin = reinterpret_cast<const T*>(tensor.GetData());
  return {begin, begin + tensor.GetSize() / sizeof(T)};
}

inline std::shared_ptr<opforge::Graph> Built(const Graph& graph) {
  absl::StatusOr<std::shared_ptr<opforge::Graph>> ir = graph.Build();
  EXPECT_TRUE(ir.ok()) << ir.status();
  return ir.value();
}

// Of the graph whose outputs are those of `end`.
inline std::string BuildError(const Operator& end) {
  return std::string(Graph().SetOutputs({end}).Build().status().message());
}

// "" for one that is left out.
inline std::vector<std::string> NamesOf(
    absl::Span<opforge::Value* const> values) {
  std::vector<std::string> names;
  for (const opforge::Value* value : values) {
    names.push_back(value == nullptr ? "" : value->name());
  }
  return names;
}

inline opforge::NodeCase Ge(const char* op, std::vector<std::string> inputs,
                            std::vector<opforge::AttrLiteral> attrs = {}) {
  return {"ge", op, std::move(inputs), std::move(attrs)};
}

// As an error gives the line that is `offset` away from the caller's.
inline std::string LineAt(int offset, const char* file = __builtin_FILE(),
                          int line = __builtin_LINE()) {
  return absl::StrCat(file, ":", line + offset, ":");
}

}  // namespace ge

#endif  // OPFORGE_TESTS_GE_HELPERS_H_
