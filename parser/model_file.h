#ifndef OPFORGE_PARSER_MODEL_FILE_H_
#define OPFORGE_PARSER_MODEL_FILE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "graph/base/diagnostic.h"
#include "graph/dims/condition.h"
#include "graph/ir.h"

#pragma GCC visibility push(default)

namespace opforge {

// What a graph can be saved as; see docs/stored-format.md.
enum class ModelFormat : uint8_t { kOnnx, kNative, kNativeText };

// The format that the extension of `path` stands for, if it is ".onnx",
// ".opforge" or ".txt".
std::optional<ModelFormat> FormatOfPath(absl::string_view path);
// The format that is named "onnx", "opforge" or "text".
absl::StatusOr<ModelFormat> FormatNamed(absl::string_view name);

// Something that inference found the sizes must satisfy. A file keeps it for
// its readers; inference never takes it on trust.
struct StoredCondition {
  Condition condition;
  // The node that needs it, or null.
  const Node* node = nullptr;
  std::string rule;
};

// Converts InferenceReport::requirements for saving.
template <typename Requirements>
std::vector<StoredCondition> ToStoredConditions(const Requirements& found) {
  std::vector<StoredCondition> conditions;
  conditions.reserve(found.size());
  for (const auto& each : found) {
    conditions.push_back({each.condition, each.node, each.rule});
  }
  return conditions;
}

struct LoadOptions {
  // Where ops are looked up. It must outlive the graph. If it is null, that is
  // Registry::Global(), and the specs that the model carries supply any ops
  // that the global registry lacks.
  const Registry* registry = nullptr;
  // Fails on the first fault that VerifyStructure finds. Turn it off to get all
  // faults from inference instead.
  bool verify = true;
  // Warnings are appended here, if it is given.
  std::vector<Diagnostic>* warnings = nullptr;
  // If it is given, it is set to the conditions that a stored model holds.
  std::vector<StoredCondition>* conditions = nullptr;
  // Whether a StoredModel reads the metadata of an ONNX model too. It takes
  // time, and inference has no use for it. LoadModel always does.
  bool view_metadata = false;
};

struct SaveOptions {
  // If it is not set, the path's extension decides. Any other extension gives
  // ONNX.
  std::optional<ModelFormat> format;
  // Only the stored format keeps the conditions and the specs. ONNX has no
  // place for them.
  absl::Span<const StoredCondition> conditions;
  // Whether the model carries the specs of its ops that are not built in.
  bool carry_specs = true;
  // Fails on the first fault that would make LoadModel fail. Turn it off to
  // keep a faulty graph, which then loads only with LoadOptions::verify off.
  bool verify = true;
};

// Tells the format from the file's contents. Fails with NotFound or DataLoss
// for a file that is missing, cut off or not a model, and with InvalidArgument
// for a model that has a fault.
//
// The graph owns what the model's own file holds. Large tensors in external
// data are read when they are needed, from files that the graph keeps open.
absl::StatusOr<std::unique_ptr<Graph>> LoadModel(
    const std::string& path, const LoadOptions& options = {});

// The same, from memory. The graph keeps no reference to `bytes`. There is no
// folder in which to find external data, so an external constant has its type,
// but reading it fails.
absl::StatusOr<std::unique_ptr<Graph>> ParseModel(
    absl::string_view bytes, const LoadOptions& options = {});

// Writes the file whole or not at all; see docs/onnx.md#writing-files. In ONNX,
// weights that were external, or that would not fit, go to a second file.
absl::Status SaveModel(const Graph& graph, const std::string& path,
                       const SaveOptions& options = {});
// Gives the model's bytes, with all the weights inside. For ONNX it therefore
// fails above Protobuf's limit of 2 GiB.
absl::StatusOr<std::string> SerializeModel(const Graph& graph,
                                           const SaveOptions& options = {});

// Saves a graph that was inferred with `dims`, after putting those sizes in the
// declared types of its inputs.
absl::Status SaveAnnotatedGraph(Graph& graph, const std::string& path,
                                const std::map<std::string, int64_t>& dims,
                                const SaveOptions& options = {});

// A model that is read in place, to check it or to store shapes in it. No
// weight is copied, so its bytes must not change while this lives.
//
//   OPFORGE_ASSIGN_OR_RETURN(StoredModel model, StoredModel::View(bytes));
//   OPFORGE_RETURN_IF_ERROR(InferShapes(model.graph()).status());
//   return model.Annotate();
class StoredModel {
 public:
  // As in InferenceOptions::dims.
  using BoundDims = std::map<std::string, int64_t>;

  static absl::StatusOr<StoredModel> Open(const std::string& path,
                                          const LoadOptions& options = {});
  // `bytes` must outlive the result.
  static absl::StatusOr<StoredModel> View(absl::string_view bytes,
                                          const LoadOptions& options = {});

  StoredModel(StoredModel&&) noexcept;
  StoredModel& operator=(StoredModel&&) noexcept;
  ~StoredModel();

  // Whether the model is ONNX. Any other is annotated by writing its graph
  // anew, as SaveAnnotatedGraph does.
  bool is_onnx() const;

  // This graph is only for inference and InputChoices. To edit one in other
  // ways, or to export it, use LoadModel.
  Graph& graph() const;

  // The original bytes, with each Value::type() stored as value_info or as the
  // type of a graph output. Inputs and constraints change only where they
  // mention `dims`, or as InputChoices changed them.
  absl::StatusOr<std::string> Annotate(const BoundDims& dims = {}) const;
  // The same, into the buffer that `allocate` gives. That function returns null
  // if it has no memory.
  absl::Status AnnotateInto(absl::FunctionRef<char*(size_t size)> allocate,
                            const BoundDims& dims = {}) const;
  // The same, into a file that is written whole or not at all. If that file is
  // in another folder than the model, the external data is copied to a file
  // beside it.
  absl::Status SaveAnnotated(const std::string& path,
                             const BoundDims& dims = {}) const;

 private:
  struct State;
  explicit StoredModel(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace opforge

#pragma GCC visibility pop

#endif  // OPFORGE_PARSER_MODEL_FILE_H_
