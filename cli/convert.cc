#include <memory>
#include <string>
#include <vector>

#include "cli/checked_model.h"
#include "cli/command.h"
#include "graph/status.h"
#include "parser/model_file.h"

namespace opforge::cli {
namespace {

class ConvertCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Option("-o,--output", "OUT", output_,
                     "Write it here, as .onnx, .opforge or .txt");
    arguments.Option("--to", "FORMAT", format_,
                     "onnx, opforge or text, whatever OUT's extension");
  }

  ExitStatus Run() override {
    const absl::Status status = Convert();
    return status.ok() ? ExitStatus::kFine : Fail(status);
  }

 private:
  absl::StatusOr<ModelFormat> ChooseFormat() const {
    if (output_.empty()) return UsageError("-o OUT is required; see --help");
    if (!format_.empty()) {
      const absl::StatusOr<ModelFormat> named = FormatNamed(format_);
      return named.ok() ? named : UsageError(named.status().message());
    }
    if (const auto format = FormatOfPath(output_)) return *format;
    return UsageError(
        absl::StrCat("cannot tell a format from '", output_,
                     "'; end it in .onnx, .opforge or .txt, or pass --to"));
  }

  absl::Status Convert() const {
    OPFORGE_ASSIGN_OR_RETURN(const ModelFormat format, ChooseFormat());
    OPFORGE_ASSIGN_OR_RETURN(const Choices choices, model_.choices.Parse());
    std::vector<StoredCondition> conditions;
    OPFORGE_ASSIGN_OR_RETURN(
        std::unique_ptr<Graph> graph,
        LoadWithChoices(model_.path, choices, {.conditions = &conditions}));
    OPFORGE_RETURN_IF_ERROR(DeclareInputSizes(*graph, choices.dims));
    return SaveModel(*KeepUntilExit(std::move(graph)), output_,
                     {.format = format, .conditions = conditions});
  }

  ModelArguments model_;
  std::string output_;
  std::string format_;
};

}  // namespace

OPFORGE_COMMAND("convert", ConvertCommand, "Write a model in another format");

}  // namespace opforge::cli
