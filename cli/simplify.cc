#include "passes/simplify.h"

#include <cstdio>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "cli/checked_model.h"
#include "cli/command.h"
#include "cli/output.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

class SimplifyCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Option("-o,--output", "OUT", output_,
                     "Write the simplified model here");
    arguments.Number("--max-folded-bytes", 0, std::numeric_limits<int>::max(),
                     max_folded_bytes_,
                     "The most that folding may add to the model in all");
    arguments.Repeated("--skip", "PASS", options_.skip, "Leave out this pass");
    arguments.Repeated("--print", "PASS", printed_,
                       "Show on stderr what this pass does, or 'all' passes");
    arguments.Flag("--trust-axis-names", options_.trust_axis_names,
                   "Take input axes of one name to have one size");
    arguments.Flag("--store-shapes", options_.store_shapes,
                   "Store the shape of every value in the model");
    arguments.Flag("--json", json_, "Print the counts as JSON");
  }

  ExitStatus Run() override {
    KeepReportOutOf(output_);
    const absl::StatusOr<PassReport> report = SimplifyFile();
    if (!report.ok()) return Fail(report.status());
    json_ ? PrintAsJson(*report) : PrintAsText(*report);
    return ExitStatus::kFine;
  }

 private:
  absl::StatusOr<PassReport> SimplifyFile() const {
    SimplifyOptions options = options_;
    if (max_folded_bytes_ >= 0) options.max_folded_bytes = max_folded_bytes_;
    if (!printed_.empty()) options.printing = Printing();
    if (const auto passes = SimplifyPasses(options); !passes.ok()) {
      return UsageError(passes.status().message());
    }
    OPFORGE_ASSIGN_OR_RETURN(const Choices choices, model_.choices.Parse());
    OPFORGE_ASSIGN_OR_RETURN(std::unique_ptr<Graph> loaded,
                             LoadWithChoices(model_.path, choices));
    Graph& graph = *KeepUntilExit(std::move(loaded));
    options.dims = choices.dims;
    // A formula speaks of other axes by their names.
    options.trust_axis_names |= choices.inputs.claims.trust_axis_formulas;
    OPFORGE_ASSIGN_OR_RETURN(PassReport report, Simplify(graph, options));
    if (!output_.empty()) OPFORGE_RETURN_IF_ERROR(SaveModel(graph, output_));
    return report;
  }

  // An exporter's metadata, with its stack traces, would drown the rewrites.
  PassPrinting Printing() const {
    const auto to_stderr = [](absl::string_view text) {
      std::fwrite(text.data(), 1, text.size(), stderr);
    };
    const bool shows_all = absl::c_linear_search(printed_, "all");
    return {.to = to_stderr,
            .passes = shows_all ? std::vector<std::string>() : printed_,
            .options = {.metadata = false}};
  }

  void PrintAsJson(const PassReport& report) const {
    PrintJson({{"model", model_.path},
               {"nodes_before", report.nodes_before},
               {"nodes_after", report.nodes_after},
               {"rewrites", report.rewrites}});
  }

  void PrintAsText(const PassReport& report) const {
    PrintLine(stdout,
              absl::StrCat(
                  Printable(model_.path), ": ", report.nodes_before, " -> ",
                  report.nodes_after, " nodes",
                  output_.empty() ? "; pass -o OUT to write the result" : ""));
    std::vector<std::vector<std::string>> rows;
    for (const auto& [pass, count] : report.rewrites)
      rows.push_back({pass, absl::StrCat(count)});
    PrintTable(rows, "  ");
  }

  ModelArguments model_;
  std::string output_;
  std::vector<std::string> printed_;
  SimplifyOptions options_;
  // It stays negative unless the option is given.
  int max_folded_bytes_ = -1;
  bool json_ = false;
};

}  // namespace

OPFORGE_COMMAND("simplify", SimplifyCommand,
                "Write a model that gives the same outputs with fewer nodes");

}  // namespace opforge::cli
