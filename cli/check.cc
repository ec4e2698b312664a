#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "cli/checked_model.h"
#include "cli/command.h"
#include "cli/output.h"
#include "nlohmann/json.hpp"
#include "shape_infer/run_conditions.h"

namespace opforge::cli {
namespace {

std::string Verdict(const InferenceReport& report) {
  const std::vector<Diagnostic>& diagnostics = report.diagnostics;
  const size_t errors = std::count_if(diagnostics.begin(), diagnostics.end(),
                                      std::mem_fn(&Diagnostic::is_error));
  const size_t warnings = diagnostics.size() - errors;
  std::string text = "valid";
  if (errors > 0) {
    text = Counted(errors, "error");
  } else if (!report.unchecked_nodes.empty()) {
    text = Printable(report.DescribeUnchecked());
  }
  if (warnings > 0) absl::StrAppend(&text, ", ", Counted(warnings, "warning"));
  return text;
}

class CheckCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Flag("--json", json_, "Print the report as JSON");
  }

  ExitStatus Run() override {
    CheckedModel& checked = KeepUntilExit(
        CheckedModel::Load(model_, {.check_stored_element_types = true}));
    std::vector<RunCondition> conditions;
    if (checked.status == ExitStatus::kFine) {
      conditions = SummarizeRequirements(checked.model->graph(),
                                         checked.report.requirements);
    }
    if (json_) {
      PrintAsJson(checked, conditions);
    } else if (checked.status == ExitStatus::kBadUsage) {
      Fail(UsageError(checked.report.diagnostics.back().message));
    } else {
      PrintAsText(checked, conditions);
    }
    return checked.status;
  }

 private:
  void PrintAsJson(const CheckedModel& checked,
                   const std::vector<RunCondition>& conditions) const {
    Json json = ReportToJson(model_.path, checked);
    Json& list = json["conditions"] = Json::array();
    for (const RunCondition& condition : conditions) {
      list.push_back({{"text", condition.text},
                      {"node", condition.node->name()},
                      {"op", condition.node->op().QualifiedName()},
                      {"rule", condition.rule}});
    }
    PrintJson(json);
  }

  void PrintAsText(const CheckedModel& checked,
                   const std::vector<RunCondition>& conditions) const {
    PrintDiagnostics(stdout, model_.path, checked.report.diagnostics);
    // The nodes that were not checked may need more than the conditions say.
    const char* lead = checked.report.unchecked_nodes.empty()
                           ? "; it runs if"
                           : "; it runs only if";
    std::vector<std::vector<std::string>> rows;
    if (checked.status == ExitStatus::kFine) {
      for (const std::string& constraint : ConstraintTexts(checked)) {
        rows.push_back({constraint, "a stated constraint"});
      }
    }
    for (const RunCondition& condition : conditions) {
      rows.push_back({condition.text, absl::StrCat(condition.node->Describe(),
                                                   ": ", condition.rule)});
    }
    PrintLine(stdout,
              absl::StrCat(Printable(model_.path), ": ",
                           Verdict(checked.report), rows.empty() ? "" : lead));
    PrintTable(rows, "  ");
  }

  CheckArguments model_;
  bool json_ = false;
};

}  // namespace

OPFORGE_COMMAND("check", CheckCommand,
                "Report every fault, and the conditions on the input sizes");

}  // namespace opforge::cli
