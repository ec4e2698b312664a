#ifndef OPFORGE_PARSER_MODEL_FILE_H_
#define OPFORGE_PARSER_MODEL_FILE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/diagnostic.h"
#include "graph/ir.h"

namespace opforge {

struct LoadOptions {
  // Null for Registry::Global(). It outlives the graph.
  const Registry* registry = nullptr;
  // Fails on the first fault that VerifyStructure finds. Turn it off to get all
  // faults from inference instead.
  bool verify = true;
  // Warnings are appended here, if it is given.
  std::vector<Diagnostic>* warnings = nullptr;
};

// NotFound or DataLoss for a file that is missing, cut off or not a model, and
// InvalidArgument for a model at fault.
//
// The graph owns what the model's own file holds. Large tensors in external
// data are read when they are needed, from files that the graph keeps open.
absl::StatusOr<std::unique_ptr<Graph>> LoadModel(
    const std::string& path, const LoadOptions& options = {});

// The graph keeps no reference to `bytes`. There is no folder to find external
// data in, so such constants have a type and fail to load.
absl::StatusOr<std::unique_ptr<Graph>> ParseModel(
    absl::string_view bytes, const LoadOptions& options = {});

// With all weights inside, so it fails above Protobuf's limit of 2 GiB.
absl::StatusOr<std::string> SerializeOnnx(const Graph& graph);

// Writes the file whole or not at all. Weights that were external, or that
// would not fit, go to a second file named `path` + ".data".
absl::Status SaveOnnx(const Graph& graph, const std::string& path);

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
  // `bytes` outlives the result.
  static absl::StatusOr<StoredModel> View(absl::string_view bytes,
                                          const LoadOptions& options = {});

  StoredModel(StoredModel&&) noexcept;
  StoredModel& operator=(StoredModel&&) noexcept;
  ~StoredModel();

  // For inference. To edit or export a graph, use LoadModel.
  Graph& graph() const;

  // The original bytes, with each Value::type() stored as value_info or as the
  // type of a graph output. Inputs change only where they mention `dims`.
  absl::StatusOr<std::string> Annotate(const BoundDims& dims = {}) const;
  // The same, into the buffer that `allocate` gives; null means no memory.
  absl::Status AnnotateInto(absl::FunctionRef<char*(size_t size)> allocate,
                            const BoundDims& dims = {}) const;
  // The same, into a file that is written whole or not at all. In another
  // folder than the model's, external data is copied to `path` + ".data".
  absl::Status SaveAnnotated(const std::string& path,
                             const BoundDims& dims = {}) const;

 private:
  struct State;
  explicit StoredModel(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace opforge

#endif  // OPFORGE_PARSER_MODEL_FILE_H_
