#include "cli/choices.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "cli/checked_model.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"
#include "parser/files/output_file.h"
#include "parser/tensor_file.h"

namespace opforge::cli {
namespace {

absl::Status ParseDimArgument(const std::string& argument, DimSizes& dims) {
  const size_t equals = argument.rfind('=');
  int64_t size = 0;
  if (equals == std::string::npos ||
      !absl::SimpleAtoi(argument.substr(equals + 1), &size) || size < 0) {
    return UsageError(absl::StrCat(
        "--dim takes NAME=N with a size of 0 or more, not '", argument, "'"));
  }
  const auto entry = dims.emplace(argument.substr(0, equals), size).first;
  if (entry->second == size) return absl::OkStatus();
  return UsageError(absl::StrCat("--dim gives '", entry->first, "' two sizes"));
}

absl::StatusOr<InputChoices::NewShape> ParseShapeArgument(
    absl::string_view argument) {
  const size_t equals = argument.rfind('=');
  if (equals == argument.npos) {
    return UsageError(absl::StrCat(
        "--shape takes INPUT=DIMS, as in x=batch,3, not '", argument, "'"));
  }
  absl::string_view list =
      absl::StripAsciiWhitespace(argument.substr(equals + 1));
  if (absl::ConsumePrefix(&list, "[")) absl::ConsumeSuffix(&list, "]");
  std::vector<std::string> dims(list.empty() ? 0 : 1);
  int depth = 0;
  for (const char c : list) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth == 0) {
      dims.emplace_back();
    } else {
      dims.back() += c;
    }
  }
  for (std::string& dim : dims) absl::StripAsciiWhitespace(&dim);
  return InputChoices::NewShape(argument.substr(0, equals), std::move(dims));
}

// Says whether `json` is a nest of lists of these `dims`.
bool CollectElements(const Json& json, absl::Span<const int64_t> dims,
                     std::vector<const Json*>& elements) {
  if (dims.empty()) return elements.emplace_back(&json)->is_primitive();
  return json.is_array() && std::ssize(json) == dims[0] &&
         std::all_of(json.begin(), json.end(), [&](const Json& item) {
           return CollectElements(item, dims.subspan(1), elements);
         });
}

template <typename T>
absl::StatusOr<Tensor> TensorOfElements(
    DataType dtype, const Sizes& dims,
    const std::vector<const Json*>& elements) {
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, dims));
  T* out = tensor.mutable_data<T>();
  for (const Json* element : elements) *out++ = element->get<T>();
  return tensor;
}

absl::StatusOr<Tensor> TensorOfLiteral(const Json& json) {
  Sizes dims;
  for (const Json* list = &json; list->is_array() && dims.size() < kMaxRank;
       list = &list->front()) {
    dims.push_back(std::ssize(*list));
    if (list->empty()) break;
  }
  std::vector<const Json*> elements;
  const bool is_regular = CollectElements(json, dims, elements);
  const auto all = [&](bool (Json::*test)() const noexcept) {
    return is_regular &&
           std::all_of(elements.begin(), elements.end(), std::mem_fn(test));
  };
  if (all(&Json::is_number_unsigned)) {
    return TensorOfElements<uint64_t>(DT_UINT64, dims, elements);
  }
  if (all(&Json::is_number_integer)) {
    return TensorOfElements<int64_t>(DT_INT64, dims, elements);
  }
  if (all(&Json::is_number)) {
    return TensorOfElements<double>(DT_DOUBLE, dims, elements);
  }
  if (all(&Json::is_boolean)) {
    return TensorOfElements<bool>(DT_BOOL, dims, elements);
  }
  if (all(&Json::is_string)) {
    return TensorOfElements<std::string>(DT_STRING, dims, elements);
  }
  return UsageError("--value takes lists of equal lengths and of one type");
}

absl::Status ParseValueArgument(const std::string& argument, Choices& choices) {
  const size_t equals = argument.find('=');
  if (equals == std::string::npos) {
    return UsageError(absl::StrCat(
        "--value takes INPUT=VALUE, as in flag=true, not '", argument, "'"));
  }
  const std::string name = argument.substr(0, equals);
  std::string text = argument.substr(equals + 1);
  if (text == "True" || text == "False") absl::AsciiStrToLower(&text);
  const Json literal = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  OPFORGE_ASSIGN_OR_RETURN(Tensor tensor, literal.is_discarded()
                                              ? LoadTensor(text)
                                              : TensorOfLiteral(literal));
  if (literal.is_discarded()) {
    choices.files.push_back(DescribeSource(text, kTensorContents));
  }
  if (choices.inputs.values.emplace(name, std::move(tensor)).second) {
    return absl::OkStatus();
  }
  return UsageError(absl::StrCat("--value gives '", name, "' two values"));
}

}  // namespace

void Choices::NoteSources(Graph& graph) const {
  std::vector<SourceFile> all(graph.source_files().begin(),
                              graph.source_files().end());
  all.insert(all.end(), files.begin(), files.end());
  graph.set_source_files(std::move(all));
}

void ChoiceArguments::Declare(Arguments& arguments) {
  arguments.Repeated("--dim", "NAME=N", dims, "Give a size to a named dim");
  arguments.Repeated("--shape", "INPUT=DIMS", shapes,
                     "Give an input another shape, such as x=batch,3,224,224");
  arguments.Repeated("--value", "INPUT=VALUE", values,
                     "Make an input a constant, from JSON or a tensor file");
  arguments.Repeated("--constraint", "TEST", constraints,
                     "State a range or a relation, such as 'seq <= 2048'");
  arguments.Flag("--freeze-defaults", claims.freeze_defaults,
                 "Make each input that has a default a constant");
  arguments.Flag("--trust-axis-formulas", claims.trust_axis_formulas,
                 "Read an input axis labelled like 'past + 1' as a formula");
}

absl::StatusOr<Choices> ChoiceArguments::Parse() const {
  Choices choices = {.inputs = {.constraints = constraints, .claims = claims}};
  for (const std::string& dim : dims) {
    OPFORGE_RETURN_IF_ERROR(ParseDimArgument(dim, choices.dims));
  }
  for (const std::string& shape : shapes) {
    OPFORGE_ASSIGN_OR_RETURN(choices.inputs.shapes.emplace_back(),
                             ParseShapeArgument(shape));
  }
  for (const std::string& value : values) {
    OPFORGE_RETURN_IF_ERROR(ParseValueArgument(value, choices));
  }
  return choices;
}

absl::StatusOr<std::unique_ptr<Graph>> LoadWithChoices(const std::string& path,
                                                       const Choices& choices,
                                                       LoadOptions options) {
  std::vector<Diagnostic> warnings;
  options.warnings = &warnings;
  // Stored conditions hold for the inputs as the file has them.
  if (!choices.inputs.empty() || !choices.dims.empty()) {
    options.conditions = nullptr;
  }
  OPFORGE_ASSIGN_OR_RETURN(auto graph, LoadModel(path, options));
  PrintDiagnostics(stderr, path, warnings);
  choices.NoteSources(*graph);
  const auto stops = choices.inputs.ApplyTo(*graph);
  if (absl::IsInvalidArgument(stops.status())) {
    return UsageError(stops.status().message());
  }
  OPFORGE_RETURN_IF_ERROR(stops.status());
  PrintDiagnostics(stderr, path, *stops);
  if (!stops->empty()) return Invalid("the model cannot take the new shapes");
  const absl::Status named = CheckInputDimNames(*graph, choices.dims);
  if (!named.ok()) return UsageError(named.message());
  return graph;
}

}  // namespace opforge::cli
