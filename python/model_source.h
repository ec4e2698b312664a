#ifndef OPFORGE_PYTHON_MODEL_SOURCE_H_
#define OPFORGE_PYTHON_MODEL_SOURCE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "parser/model_file.h"
#include "passes/input_choices.h"
#include "python/ir/access.h"

namespace opforge::python {

// A model as a caller holds it, and what the caller chooses of its inputs.
struct ModelSource {
  // Takes a `_Source` of opforge/_models.py, which must outlive this.
  explicit ModelSource(nb::handle source);

  // These need no GIL, and apply no choice. The first gives a graph that may be
  // edited, once. The second is not for a Graph, and reads no weight.
  absl::StatusOr<std::shared_ptr<Model>> Load(bool verify) const;
  absl::StatusOr<StoredModel> ReadInPlace() const;

  // Applies all choices but the dims. A node that stops a shape is an error.
  absl::Status Choose(Graph& graph) const;

  // A copy, if the model is an opforge.Graph.
  std::shared_ptr<Model> copy;
  // Otherwise the model's bytes, or its path.
  absl::string_view bytes;
  bool is_path = false;
  DimSizes dims;
  InputChoices choices;
};

}  // namespace opforge::python

#endif  // OPFORGE_PYTHON_MODEL_SOURCE_H_
