// Builds a small model with the typed classes, and saves it with sample inputs.
//
// The model picks sentences from a ragged corpus (RaggedGather), blanks the
// padding token's row of an embedding table (ScatterND), and looks up each
// token of those sentences in it (GatherND).

#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include "ge/array_ops.h"
#include "graph/ir.h"
#include "graph/status.h"
#include "ops_proto/ge/ragged_ops.h"
#include "ops_proto/onnx/indexing_ops.h"
#include "parser/model_file.h"
#include "parser/tensor_file.h"

namespace {

template <typename T>
ge::Tensor MakeTensor(ge::DataType type, const std::vector<int64_t>& dims,
                      const std::vector<T>& elements) {
  return {ge::TensorDesc(ge::Shape(dims), ge::FORMAT_ND, type),
          reinterpret_cast<const uint8_t*>(elements.data()),
          elements.size() * sizeof(T)};
}

ge::Tensor Int64s(const std::vector<int64_t>& dims,
                  const std::vector<int64_t>& elements) {
  return MakeTensor(ge::DT_INT64, dims, elements);
}

ge::Tensor Floats(const std::vector<int64_t>& dims,
                  const std::vector<float>& elements) {
  return MakeTensor(ge::DT_FLOAT, dims, elements);
}

ge::Graph LookupGraph() {
  ge::op::Data table("table");
  table.update_input_desc_x(
      ge::TensorDesc(ge::Shape({-1, 2})).SetDimName(0, "vocabulary"));
  ge::op::Data sentences("sentences");
  sentences.update_input_desc_x(
      ge::TensorDesc(ge::Shape({-1}), ge::FORMAT_ND, ge::DT_INT64)
          .SetDimName(0, "batch"));

  // The corpus is [[1, 2], [], [3, 0, 1]]. Each token is an index tuple.
  const auto splits =
      ge::op::Const("corpus_splits").set_attr_value(Int64s({4}, {0, 2, 2, 5}));
  const auto tokens = ge::op::Const("corpus_tokens")
                          .set_attr_value(Int64s({5, 1}, {1, 2, 3, 0, 1}));
  const auto pick = opforge::ge_ops::op::RaggedGather("pick")
                        .create_dynamic_input_params_nested_splits(1)
                        .set_dynamic_input_params_nested_splits(0, splits)
                        .set_input_params_dense_values(tokens)
                        .set_input_indices(sentences)
                        .create_dynamic_output_output_nested_splits(1);

  const auto padding =
      ge::op::Const("padding").set_attr_value(Int64s({1, 1}, {0}));
  const auto zeros =
      ge::op::Const("zeros").set_attr_value(Floats({1, 2}, {0, 0}));
  const auto blank = opforge::onnx::op::ScatterND("blank")
                         .set_input_data(table)
                         .set_input_indices(padding)
                         .set_input_updates(zeros);

  const auto embed = opforge::onnx::op::GatherND("embed")
                         .set_input_data(blank)
                         .set_input_indices(pick, "output_dense_values");

  return ge::Graph("lookup")
      .SetOpset("ai.onnx", 18)
      .SetInputs({table, sentences})
      .AddOutput("row_splits", pick, "output_nested_splits0")
      .AddOutput("embeddings", embed);
}

absl::Status SaveInput(const ge::Tensor& tensor, const std::string& path) {
  OPFORGE_ASSIGN_OR_RETURN(const opforge::Tensor dense, tensor.ToDense());
  return opforge::SaveNpy(dense, path);
}

absl::Status WriteFiles(const std::string& folder) {
  OPFORGE_ASSIGN_OR_RETURN(const auto graph, LookupGraph().Build());
  OPFORGE_RETURN_IF_ERROR(opforge::SaveModel(*graph, folder + "/lookup.onnx"));
  OPFORGE_RETURN_IF_ERROR(SaveInput(Floats({4, 2}, {9, 9, 1, 10, 2, 20, 3, 30}),
                                    folder + "/table.npy"));
  return SaveInput(Int64s({3}, {2, 1, 0}), folder + "/sentences.npy");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: write_lookup_model FOLDER\n";
    return 2;
  }
  if (const absl::Status status = WriteFiles(argv[1]); !status.ok()) {
    std::cerr << status.message() << "\n";
    return 1;
  }
  std::cout << "wrote lookup.onnx, table.npy and sentences.npy\n";
}
