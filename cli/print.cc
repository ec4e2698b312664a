#include <cstdio>
#include <string>

#include "cli/checked_model.h"
#include "cli/command.h"
#include "graph/ir/printer.h"

namespace opforge::cli {
namespace {

class PrintCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Flag("--no-metadata", omits_metadata_, "Leave out all metadata");
    arguments.Flag("--full", is_full_, "Cut no string or list short");
  }

  // A model that has a fault is printed too, since that helps to find it.
  ExitStatus Run() override {
    model_.needs_metadata = !omits_metadata_;
    CheckedModel& checked = KeepUntilExit(CheckedModel::Load(model_));
    if (checked.status == ExitStatus::kBadUsage) {
      return Fail(UsageError(checked.report.diagnostics.back().message));
    }
    PrintDiagnostics(stderr, model_.path, checked.report.diagnostics);
    if (checked.model) {
      const std::string text =
          ToText(checked.model->graph(),
                 {.metadata = !omits_metadata_, .abridge = !is_full_});
      std::fputs(text.c_str(), stdout);
    }
    return checked.status;
  }

 private:
  CheckArguments model_;
  bool omits_metadata_ = false;
  bool is_full_ = false;
};

}  // namespace

OPFORGE_COMMAND("print", PrintCommand,
                "Print the graph, with one line for each node");

}  // namespace opforge::cli
