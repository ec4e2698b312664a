#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/op_entry.h"
#include "cli/op_reference.h"
#include "cli/output.h"
#include "graph/evaluation/mistakes.h"
#include "graph/registry.h"
#include "graph/specs/lint.h"
#include "graph/status.h"
#include "nlohmann/json.hpp"
#include "parser/spec_file.h"
#include "runtime/opcheck.h"
#include "shape_infer/costs.h"

namespace opforge::cli {
namespace {

void PrintOpList(const std::vector<const Op*>& ops) {
  std::vector<std::vector<std::string>> rows = {
      {"DOMAIN", "OP", "SINCE", "KERNEL", "SUMMARY"}};
  for (const Op* op : ops) {
    const std::string& doc = op->spec->doc;
    const size_t stop = doc.find(". ");
    rows.push_back(
        {op->domain, op->name,
         absl::StrCat(std::max(1, op->spec->versions.first)),
         op->kernels.empty() ? "no" : "yes",
         absl::StrCat(
             op->is_deprecated() ? "Deprecated. " : "",
             stop == std::string::npos ? doc : doc.substr(0, stop + 1))});
  }
  PrintTable(rows);
}

class OpsCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Positional("NAME", name_, /*required=*/false,
                         "Ops, as NAME, DOMAIN::NAME or DOMAIN::*");
    arguments.Number("--opset", 1, VersionRange::kOpen - 1, opset_,
                     "Show ops at this version of their domain");
    arguments.Flag("--json", json_, "Print the entries as JSON");
    arguments.Option("-o,--output", "FILE", output_,
                     "Write the specs here, as text if it ends in .txt");
    arguments.Flag(
        "--lint", lint_,
        "Report what is wrong with the declarations, rules and kernels");
    arguments.Flag("--markdown", markdown_, "Print them as a reference manual");
  }

  ExitStatus Run() override {
    const Registry& registry = Registry::Global();
    if (const absl::Status status = registry.CheckForStrays();
        !status.ok() && !lint_)
      return Fail(status);
    const auto names = MatchOps(name_);
    if (!names.ok()) return Fail(names.status());
    if (lint_) return Lint(registry, *names);

    std::vector<const Op*> ops;
    std::vector<absl::Status> failures;
    for (const Registry::OpName& name : *names) {
      const absl::StatusOr<const Op*> op =
          registry.Find(name.domain, name.name,
                        opset_ > 0 ? std::optional(opset_) : std::nullopt);
      if (op.ok()) {
        ops.push_back(*op);
      } else {
        failures.push_back(op.status());
      }
    }
    if (ops.empty()) return Fail(failures[0]);
    if (output_.empty()) {
      Print(ops);
    } else if (const absl::Status saved = Save(ops); !saved.ok()) {
      return Fail(saved);
    }
    // At a given version, some ops do not exist yet.
    if (opset_ > 0 || failures.empty()) return ExitStatus::kFine;
    for (const absl::Status& failure : failures) Fail(failure);
    return ExitStatus::kFault;
  }

 private:
  ExitStatus Lint(const Registry& registry,
                  const std::vector<Registry::OpName>& names) const {
    Json findings = Json::array();
    const auto add = [&](const Registry::OpName& op,
                         const std::string& message) {
      findings.push_back(
          {{"domain", op.domain}, {"name", op.name}, {"message", message}});
      if (json_) return;
      PrintLine(stdout, Printable(absl::StrCat(op.domain, "::", op.name, ": ",
                                               message)));
    };
    // Whatever ops were asked for, a stray may have been meant for one of them.
    for (const Registry::Stray& stray : registry.FindStrays())
      add(stray.op, stray.message);
    std::set<Registry::OpName> implemented;
    for (auto layer = static_cast<int>(Layer::kUser); layer > 0; --layer) {
      const auto here =
          Registry::Of(static_cast<Layer>(layer)).ListImplementedHere();
      implemented.insert(here.begin(), here.end());
    }
    for (const Registry::OpName& name : names) {
      for (const std::string& message : LintOp(registry, name))
        add(name, message);
      if (const auto op = registry.Find(name.domain, name.name); op.ok()) {
        const absl::Status flops = CheckFlopsClause(**op);
        if (!flops.ok()) add(name, std::string(flops.message()));
      }
      if (!implemented.contains(name)) continue;
      // Only running a plugin's code shows the names and types that it asks
      // for.
      const OpCheckResult result = CheckOp(name.domain, name.name);
      if (TellsOfMistake(result.message)) add(name, result.message);
    }
    if (json_) {
      PrintJson(findings);
    } else {
      PrintLine(stdout, absl::StrCat(findings.size(), " finding(s) in ",
                                     names.size(), " op(s)"));
    }
    return findings.empty() ? ExitStatus::kFine : ExitStatus::kFault;
  }

  absl::Status Save(const std::vector<const Op*>& ops) const {
    std::vector<const OpSpec*> specs;
    specs.reserve(ops.size());
    for (const Op* op : ops) specs.push_back(op->spec);
    return SaveSpecs(specs, output_);
  }

  void Print(const std::vector<const Op*>& ops) const {
    if (json_) {
      Json entries = Json::array();
      for (const Op* op : ops) entries.push_back(OpToJson(*op));
      PrintJson(entries);
    } else if (markdown_) {
      PrintOpReference(ops);
    } else if (name_.empty()) {
      PrintOpList(ops);
    } else {
      for (const Op* op : ops) {
        if (op != ops.front()) PrintLine(stdout, "");
        PrintOpEntry(OpToJson(*op));
      }
    }
  }

  std::string name_;
  std::string output_;
  int opset_ = 0;
  bool json_ = false;
  bool lint_ = false;
  bool markdown_ = false;
};

}  // namespace

OPFORGE_COMMAND("ops", OpsCommand, "List the registry, or describe an op");

}  // namespace opforge::cli
