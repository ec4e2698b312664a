#include "python/model_source.h"

#include <string>
#include <vector>

#include "graph/status.h"
#include "python/ir/conversions.h"
#include "python/ir/inference_bindings.h"

namespace opforge::python {
namespace {

std::vector<std::string> ReadAllTexts(nb::handle texts) {
  std::vector<std::string> all;
  for (const nb::handle text : texts) all.push_back(ReadText(text));
  return all;
}

}  // namespace

ModelSource::ModelSource(nb::handle source)
    : is_path(nb::cast<bool>(source.attr("is_path"))),
      dims(ReadBoundDims(source.attr("dims"))) {
  for (const nb::handle shape : source.attr("shapes")) {
    choices.shapes.emplace_back(ReadText(shape[0]), ReadAllTexts(shape[1]));
  }
  for (const nb::handle value : source.attr("values")) {
    choices.values[ReadText(value[0])] = ReadConstant(value[1]);
  }
  choices.constraints = ReadAllTexts(source.attr("constraints"));
  choices.claims = {nb::cast<bool>(source.attr("freeze_defaults")),
                    nb::cast<bool>(source.attr("trust_axis_formulas"))};

  const nb::object model = source.attr("model");
  if (nb::isinstance<nb::bytes>(model)) {
    const auto held = nb::borrow<nb::bytes>(model);
    bytes = {held.c_str(), held.size()};
    return;
  }
  const Access access(TopLevel(model).model, Access::To::kOwn);
  access.UpdateTypes();
  copy = std::make_shared<Model>();
  copy->graph = WithoutGil([&] { return access.graph().Clone(); });
  copy->warnings = access.model().warnings;
}

absl::StatusOr<std::shared_ptr<Model>> ModelSource::Load(bool verify) const {
  if (copy != nullptr) return copy;
  auto model = std::make_shared<Model>();
  LoadOptions options{.verify = verify, .warnings = &model->warnings};
  // Stored conditions hold for the inputs as the file has them.
  if (choices.empty() && dims.empty()) options.conditions = &model->conditions;
  OPFORGE_ASSIGN_OR_RETURN(model->graph,
                           is_path ? LoadModel(std::string(bytes), options)
                                   : ParseModel(bytes, options));
  return model;
}

absl::StatusOr<StoredModel> ModelSource::ReadInPlace() const {
  return is_path ? StoredModel::Open(std::string(bytes), {.verify = false})
                 : StoredModel::View(bytes, {.verify = false});
}

absl::Status ModelSource::Choose(Graph& graph) const {
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Diagnostic> stops,
                           choices.ApplyTo(graph));
  return ErrorsToStatus(stops);
}

}  // namespace opforge::python
