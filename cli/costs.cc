#include "shape_infer/costs.h"

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/checked_model.h"
#include "cli/command.h"
#include "cli/output.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"

namespace opforge::cli {
namespace {

constexpr size_t kMaxNamesShown = 5;

std::string Grouped(int64_t number) {
  std::string text = absl::StrCat(number);
  for (auto at = std::ssize(text) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
    text.insert(at, ",");
  }
  return text;
}

std::string AmountText(const Amount& amount) {
  if (amount.number) return Grouped(*amount.number);
  return amount.text.empty() ? "too large" : amount.text;
}

Json AmountToJson(const Amount& amount) {
  if (amount.number) return *amount.number;
  return amount.text.empty() ? Json() : Json(amount.text);
}

std::string FirstNames(const std::vector<std::string>& names) {
  const auto shown = absl::MakeConstSpan(names).subspan(0, kMaxNamesShown);
  return absl::StrCat(absl::StrJoin(shown, ", "),
                      shown.size() < names.size() ? ", ..." : "");
}

Json CostsToJson(const std::string& path, const Costs& costs) {
  Json nodes = Json::array();
  for (const NodeCost& node : costs.nodes) {
    nodes.push_back({{"node", node.node},
                     {"op", node.op},
                     {"flops", AmountToJson(node.flops)},
                     {"parameters", node.parameters},
                     {"output_bytes", AmountToJson(node.output_bytes)}});
  }
  Json ops = Json::array();
  for (const OpCost& op : costs.ops) {
    ops.push_back({{"op", op.op},
                   {"count", op.count},
                   {"flops", AmountToJson(op.flops)}});
  }
  Json uncounted = Json::array();
  for (const UncountedNode& node : costs.uncounted) {
    uncounted.push_back(
        {{"node", node.node}, {"op", node.op}, {"reason", node.reason}});
  }
  return {
      {"model", path},
      {"parameters", costs.parameters},
      {"parameter_bytes", costs.parameter_bytes},
      {"flops", AmountToJson(costs.flops)},
      {"peak_bytes", AmountToJson(costs.peak_bytes)},
      {"peak_node", costs.peak_node.empty() ? Json() : Json(costs.peak_node)},
      {"bounds", costs.bounds},
      {"nodes", nodes},
      {"ops", ops},
      {"uncounted", uncounted},
      {"unsized", costs.unsized}};
}

void PrintWhatIsLeftOut(const Costs& costs) {
  if (!costs.uncounted.empty()) {
    PrintLine(stdout,
              absl::StrCat("\nThe FLOPs leave out ",
                           Counted(costs.uncounted.size(), "node"), ":"));
  }
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> kinds;
  for (const UncountedNode& node : costs.uncounted) {
    kinds[{node.op, node.reason}].push_back(node.node);
  }
  std::vector<std::vector<std::string>> rows;
  rows.reserve(kinds.size());
  for (const auto& [kind, names] : kinds) {
    rows.push_back({kind.first, absl::StrCat(names.size()), kind.second,
                    FirstNames(names)});
  }
  PrintTable(rows, "  ");
  if (costs.unsized.empty()) return;
  PrintLine(stdout, absl::StrCat("\nThe peak leaves out ",
                                 Counted(costs.unsized.size(), "value"),
                                 " of unknown size: ",
                                 Printable(FirstNames(costs.unsized))));
}

void PrintCosts(const Costs& costs) {
  std::vector<std::vector<std::string>> rows = {
      {"parameters", absl::StrCat(Grouped(costs.parameters), " in ",
                                  Grouped(costs.parameter_bytes), " bytes")},
      {"FLOPs", AmountText(costs.flops)},
      {"peak bytes",
       absl::StrCat(AmountText(costs.peak_bytes),
                    costs.peak_node.empty()
                        ? ""
                        : absl::StrCat(" at node '", costs.peak_node, "'"))}};
  if (!costs.bounds.empty()) {
    rows.push_back({"bounds", absl::StrJoin(costs.bounds, ", ",
                                            absl::PairFormatter(" <= "))});
  }
  PrintTable(rows);
  const auto print_unless_bare = [&] {
    if (rows.size() == 1) return;
    PrintLine(stdout, "");
    PrintTable(rows);
  };
  rows = {{"op", "count", "FLOPs"}};
  for (const OpCost& op : costs.ops) {
    rows.push_back({op.op, absl::StrCat(op.count), AmountText(op.flops)});
  }
  print_unless_bare();
  rows = {{"node", "op", "FLOPs", "parameters", "output bytes"}};
  for (const NodeCost& node : costs.nodes) {
    rows.push_back({node.node, node.op, AmountText(node.flops),
                    Grouped(node.parameters), AmountText(node.output_bytes)});
  }
  print_unless_bare();
  PrintWhatIsLeftOut(costs);
}

class CostsCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Flag("--at-bounds", options_.at_bounds,
                   "Give numbers that no size within the constraints exceeds");
    arguments.Number("--top", 0, std::numeric_limits<int>::max(), options_.top,
                     "How many of the costliest nodes to list (default 10)");
    arguments.Option("--by", "COST", by_,
                     "Rank them by flops, parameters or output_bytes");
    arguments.Flag("--json", json_, "Print the costs as JSON");
  }

  ExitStatus Run() override {
    const auto order = CostOptions::OrderNamed(by_);
    if (!order.ok()) return Fail(UsageError(order.status().message()));
    CheckedModel& checked = KeepUntilExit(CheckedModel::Load(model_));
    if (checked.status == ExitStatus::kBadUsage) {
      return Fail(UsageError(checked.report.diagnostics.back().message));
    }
    PrintDiagnostics(stderr, model_.path, checked.report.diagnostics);
    if (checked.status != ExitStatus::kFine) return checked.status;
    options_.dims = checked.choices.dims;
    options_.by = *order;
    const absl::StatusOr<Costs> costs =
        FindCosts(checked.model->graph(), options_);
    if (!costs.ok()) return Fail(costs.status());
    json_ ? PrintJson(CostsToJson(model_.path, *costs)) : PrintCosts(*costs);
    if (!model_.strict ||
        (costs->uncounted.empty() && costs->unsized.empty())) {
      return ExitStatus::kFine;
    }
    return Fail(
        Invalid("the costs are incomplete, which --strict does not allow"));
  }

 private:
  CheckArguments model_;
  CostOptions options_;
  std::string by_ = "flops";
  bool json_ = false;
};

}  // namespace

OPFORGE_COMMAND("costs", CostsCommand,
                "Report the parameters, FLOPs and peak activation memory");

}  // namespace opforge::cli
