#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/checked_model.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/profile_report.h"
#include "graph/kernel.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"
#include "parser/files/output_file.h"
#include "parser/model_file.h"
#include "parser/tensor_file.h"
#include "runtime/session.h"

namespace opforge::cli {
namespace {

constexpr size_t kMaxStemBytes = 120;
constexpr int64_t kPreviewElements = 12;

std::string InputNames(const Graph& graph) {
  std::vector<absl::string_view> names;
  for (const Value* input : graph.inputs()) {
    if (!input->is_constant()) names.emplace_back(input->name());
  }
  return names.empty() ? "none" : absl::StrJoin(names, ", ");
}

// Both a name and a path may have '=' in them, so it goes by the graph's names.
absl::StatusOr<size_t> FindInputOf(const std::string& argument,
                                   const Graph& graph) {
  const absl::Span<Value* const> inputs = graph.inputs();
  std::optional<size_t> longest;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = inputs[i]->name();
    if (absl::StartsWith(argument, name + "=") &&
        (!longest || name.size() > inputs[*longest]->name().size())) {
      longest = i;
    }
  }
  if (longest) return *longest;
  return UsageError(
      absl::StrCat("--input takes NAME=FILE, and '", argument,
                   "' names no input; the inputs are: ", InputNames(graph)));
}

// Adds the files that it reads to `sources`.
absl::StatusOr<std::vector<Tensor>> LoadInputs(
    const std::vector<std::string>& arguments, const Graph& graph,
    std::vector<SourceFile>& sources) {
  std::vector<Tensor> tensors(graph.inputs().size());
  for (const std::string& argument : arguments) {
    OPFORGE_ASSIGN_OR_RETURN(const size_t index, FindInputOf(argument, graph));
    const Value& input = *graph.inputs()[index];
    if (tensors[index].has_value()) {
      return UsageError(
          absl::StrCat("input '", input.name(), "' is given twice"));
    }
    const std::string path = argument.substr(input.name().size() + 1);
    OPFORGE_ASSIGN_OR_RETURN(tensors[index],
                             LoadTensor(path, input.type().dtype));
    sources.push_back(DescribeSource(path, kTensorContents));
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Value& input = *graph.inputs()[i];
    if (tensors[i].has_value() || input.is_constant()) continue;
    return UsageError(
        absl::StrCat("input '", input.name(), "' (", input.type().ToString(),
                     ") is missing; give --input ", input.name(), "=FILE"));
  }
  return tensors;
}

// With nothing that a path, a shell or a terminal would act on.
std::string SafeStem(const std::string& name) {
  std::string stem = name.substr(0, kMaxStemBytes);
  const bool is_text = Printable(stem) == stem;
  for (size_t i = 0; i < stem.size(); ++i) {
    const char c = stem[i];
    const bool is_safe =
        absl::ascii_isascii(c)
            ? absl::ascii_isalnum(c) || (i > 0 && (c == '.' || c == '-'))
            : is_text;
    if (!is_safe) stem[i] = '_';
  }
  return stem;
}

// Different even where the file system ignores case. A name that is safe as it
// is has the first claim to itself.
std::vector<std::string> OutputFileNames(const Graph& graph) {
  const absl::Span<Value* const> outputs = graph.outputs();
  std::vector<std::string> files(outputs.size());
  std::set<std::string> taken;
  for (const bool only_safe : {true, false}) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::string stem = SafeStem(outputs[i]->name());
      if (!files[i].empty() || (only_safe && stem != outputs[i]->name()))
        continue;
      bool is_free = taken.insert(absl::AsciiStrToLower(stem)).second;
      while (!is_free && !only_safe) {
        absl::StrAppend(&stem, "_", i);
        is_free = taken.insert(absl::AsciiStrToLower(stem)).second;
      }
      if (is_free) files[i] = stem + ".npy";
    }
  }
  return files;
}

std::string ElementText(const Tensor& tensor, int64_t position) {
  const DataType dtype = tensor.dtype();
  if (dtype == DT_STRING) {
    return absl::StrCat("'", tensor.data<std::string>()[position], "'");
  }
  if (dtype == DT_BOOL) return tensor.IntAt(position) != 0 ? "True" : "False";
  if (dtype == DT_UINT64)
    return absl::StrCat(tensor.data<uint64_t>()[position]);
  if (IsInteger(dtype)) return absl::StrCat(tensor.IntAt(position));
  return IsFloating(dtype) ? absl::StrCat(tensor.DoubleAt(position)) : "";
}

// The first elements, where their type can be shown.
std::string Preview(const Tensor& tensor) {
  std::vector<std::string> items;
  for (int64_t i = 0; i < std::min(tensor.num_elements(), kPreviewElements);
       ++i) {
    if (items.emplace_back(ElementText(tensor, i)).empty()) return "";
  }
  if (tensor.num_elements() > kPreviewElements) items.emplace_back("...");
  return absl::StrJoin(items, " ");
}

absl::Status RequireTensors(absl::Span<Value* const> values) {
  for (const Value* value : values) {
    if (value->type().is_tensor()) continue;
    return absl::UnimplementedError(absl::StrCat(
        "'", value->name(), "' is ", value->type().ToString(),
        ", which a tensor file cannot hold; run the model from Python or C++"));
  }
  return absl::OkStatus();
}

class RunCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Repeated("-i,--input", "NAME=FILE", inputs_,
                       "An input, as a .npy file or an ONNX tensor");
    arguments.Option("-o,--output", "DIR", folder_,
                     "Write each output here, as NAME.npy");
    arguments.Number("--threads", 0, 1024, threads_,
                     "How many threads to use; 0, the default, for every core");
    arguments.Flag("--json", json_, "List the outputs as JSON");
    arguments.Flag("--profile", profile_,
                   "Show the time that each node or fused region took");
    arguments.Flag("--no-fusion", no_fusion_,
                   "Run the nodes one by one, as the model has them");
  }

  ExitStatus Run() override {
    const absl::StatusOr<std::shared_ptr<Graph>> graph = Load();
    if (!graph.ok()) return Fail(graph.status());
    sources_.assign((*graph)->source_files().begin(),
                    (*graph)->source_files().end());
    const auto session =
        Session::Create(*graph, {.threads = threads_, .fuse = !no_fusion_});
    if (!session.ok()) return ExplainRefusal(**graph, session.status());
    const absl::Status status = Execute(**session);
    return status.ok() ? ExitStatus::kFine : Fail(status);
  }

 private:
  absl::StatusOr<std::shared_ptr<Graph>> Load() const {
    OPFORGE_ASSIGN_OR_RETURN(const Choices choices, model_.choices.Parse());
    OPFORGE_ASSIGN_OR_RETURN(
        std::shared_ptr<Graph> graph,
        LoadWithChoices(model_.path, choices, {.verify = false}));
    OPFORGE_RETURN_IF_ERROR(DeclareInputSizes(*graph, choices.dims));
    return graph;
  }

  // Faults read better as `check` prints them, and missing kernels as a list.
  ExitStatus ExplainRefusal(Graph& graph, const absl::Status& status) const {
    InferenceReport report =
        InferShapes(graph, {.trust_input_defaults = false});
    if (report.status().ok()) {
      const std::vector<std::string> lines =
          absl::StrSplit(status.message(), "\n  ");
      report.diagnostics = {
          {.message = lines[0], .notes = {lines.begin() + 1, lines.end()}}};
    }
    PrintDiagnostics(stderr, model_.path, report.diagnostics);
    return ExitStatusOf(status);
  }

  absl::Status Execute(const Session& session) {
    const Graph& graph = session.graph();
    OPFORGE_RETURN_IF_ERROR(RequireTensors(graph.inputs()));
    OPFORGE_RETURN_IF_ERROR(RequireTensors(graph.outputs()));
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                             LoadInputs(inputs_, graph, sources_));
    Profile profile;
    OPFORGE_ASSIGN_OR_RETURN(
        const std::vector<Tensor> outputs,
        session.Run(inputs, {.profile = profile_ ? &profile : nullptr}));
    std::vector<std::string> files;
    if (!folder_.empty()) {
      OPFORGE_ASSIGN_OR_RETURN(files, SaveOutputs(graph, outputs));
    }
    ListOutputs(graph, outputs, files, profile);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string>> SaveOutputs(
      const Graph& graph, const std::vector<Tensor>& outputs) const {
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (error) {
      return UsageError(absl::StrCat("cannot make the folder '", folder_,
                                     "': ", error.message()));
    }
    std::vector<std::string> files = OutputFileNames(graph);
    for (size_t i = 0; i < outputs.size(); ++i) {
      files[i] = std::filesystem::path(folder_) / files[i];
      OPFORGE_RETURN_IF_ERROR(SaveNpy(outputs[i], files[i], sources_));
    }
    return files;
  }

  void ListOutputs(const Graph& graph, const std::vector<Tensor>& outputs,
                   const std::vector<std::string>& files,
                   const Profile& profile) const {
    Json list = Json::array();
    std::vector<std::vector<std::string>> rows;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = graph.outputs()[i]->name();
      const Tensor& tensor = outputs[i];
      list.push_back({{"name", name},
                      {"dtype", std::string(DataTypeName(tensor.dtype()))},
                      {"shape", tensor.dims()},
                      {"file", files.empty() ? Json() : Json(files[i])}});
      rows.push_back({name, tensor.type().ToString(),
                      files.empty() ? Preview(tensor) : files[i]});
    }
    if (json_) {
      Json report = {{"model", model_.path}, {"outputs", list}};
      if (profile_) report["profile"] = ProfileToJson(profile);
      PrintJson(report);
    } else {
      PrintTable(rows);
      if (profile_) PrintProfile(profile);
    }
  }

  ModelArguments model_;
  std::vector<std::string> inputs_;
  std::vector<SourceFile> sources_;
  std::string folder_;
  int threads_ = 0;
  bool json_ = false;
  bool profile_ = false;
  bool no_fusion_ = false;
};

}  // namespace

OPFORGE_COMMAND("run", RunCommand, "Run a model on tensors from files");

}  // namespace opforge::cli
