#include <memory>
#include <string>

#include "graph/status.h"
#include "parser/model_file.h"
#include "parser/tensor_file.h"
#include "passes/simplify.h"
#include "shape_infer/run_conditions.h"
#include "shape_infer/shape_inference.h"
#include "tests/fuzz/targets.h"

namespace opforge::fuzz {
namespace {

// A writer may refuse a model, but what it writes must load.
absl::Status CheckLoads(absl::string_view what,
                        const absl::StatusOr<std::string>& written) {
  if (!written.ok()) return absl::OkStatus();
  const absl::Status status = ParseModel(*written, {.verify = false}).status();
  if (status.ok() || absl::IsResourceExhausted(status)) return absl::OkStatus();
  return WithContext(what, status);
}

absl::Status CheckRewriting(absl::string_view bytes, ModelFormat format) {
  const absl::StatusOr<std::unique_ptr<Graph>> loaded = ParseModel(bytes);
  if (!loaded.ok()) return absl::OkStatus();
  Graph& graph = **loaded;
  const absl::Status as_onnx = CheckLoads("as ONNX", SerializeModel(graph));
  if (format == ModelFormat::kOnnx) OPFORGE_RETURN_IF_ERROR(as_onnx);
  OPFORGE_RETURN_IF_ERROR(CheckLoads(
      "as stored", SerializeModel(graph, {.format = ModelFormat::kNative})));
  if (!Simplify(graph, {.max_folded_bytes = 4096}).ok()) {
    return absl::OkStatus();
  }
  return CheckLoads("simplified", SerializeModel(graph, {.format = format}));
}

absl::Status CheckEveryStep(absl::string_view bytes, ModelFormat format) {
  const absl::StatusOr<StoredModel> model =
      StoredModel::View(bytes, {.verify = false});
  if (!model.ok()) return absl::OkStatus();
  const InferenceReport report = InferShapes(model->graph());
  if (!report.status().ok()) return absl::OkStatus();
  SummarizeRequirements(model->graph(), report.requirements);
  if (HasLargeConstant(model->graph())) return absl::OkStatus();
  OPFORGE_RETURN_IF_ERROR(CheckLoads("annotated", model->Annotate()));
  return CheckRewriting(bytes, format);
}

}  // namespace

bool HasLargeConstant(const Graph& graph) {
  for (const auto& value : graph.values()) {
    if (value->is_constant() &&
        CountElements(value->constant_type().shape.ToSizes()).value_or(0) >
            1 << 20) {
      return true;
    }
  }
  return false;
}

absl::Status CheckModel(absl::string_view bytes) {
  return CheckEveryStep(bytes, ModelFormat::kOnnx);
}

absl::Status CheckStoredModel(absl::string_view bytes) {
  return CheckEveryStep(bytes, ModelFormat::kNative);
}

absl::Status CheckNpy(absl::string_view bytes) {
  for (const DataType expected : {DT_UNDEFINED, DT_BF16, DT_INT4}) {
    const absl::StatusOr<Tensor> tensor = ParseNpy(bytes, expected);
    if (!tensor.ok()) continue;
    // A file holds at least a byte for each element, and none is made up.
    if (static_cast<size_t>(tensor->num_elements()) > bytes.size()) {
      return Invalid(tensor->type().ToString(), " came from ", bytes.size(),
                     " bytes");
    }
    if (tensor->Clone().value() != *tensor) return Invalid("a copy differs");
  }
  return absl::OkStatus();
}

}  // namespace opforge::fuzz
