#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/checked_model.h"
#include "cli/command.h"
#include "cli/output.h"
#include "graph/base/hash_table.h"
#include "graph/status.h"
#include "parser/files/output_file.h"

namespace opforge::cli {
namespace {

using NodeSet = HashSet<const Node*>;

// Graphviz reads backslashes and entities in a label.
std::string DotLabel(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    absl::StrAppend(
        &label, label.empty() ? "" : "\\n",
        absl::StrReplaceAll(Printable(line),
                            {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}));
  }
  return absl::StrCat("label=\"", label, "\"");
}

const Node* FindNodeAnywhere(const Graph& graph, const std::string& name) {
  for (const auto& node : graph.nodes()) {
    if (node->name() == name) return node.get();
    for (const Node::Subgraph& subgraph : node->subgraphs()) {
      if (const Node* found = FindNodeAnywhere(*subgraph.graph, name))
        return found;
    }
  }
  return nullptr;
}

// The nodes within `steps` of `center`, upstream or downstream.
NodeSet NodesAround(const Node* center, int steps) {
  NodeSet nodes;
  nodes.insert(center);
  for (const bool upstream : {true, false}) {
    std::vector<const Node*> ring = {center};
    for (int step = 0; step < steps && !ring.empty(); ++step) {
      const auto reach = [&](const Node* node) {
        if (node != nullptr && nodes.insert(node).second) ring.push_back(node);
      };
      for (const Node* node : std::exchange(ring, {})) {
        for (const Value* value : upstream ? node->inputs() : node->outputs()) {
          if (value == nullptr) continue;
          if (upstream) {
            reach(value->producer());
            continue;
          }
          for (const Use& use : value->uses()) reach(use.node);
        }
      }
    }
  }
  return nodes;
}

class DotWriter {
 public:
  // Draws all nodes if `shown` is empty.
  DotWriter(const std::vector<Diagnostic>& diagnostics, NodeSet shown)
      : shown_(std::move(shown)) {
    for (const Diagnostic& diagnostic : diagnostics) {
      findings_[diagnostic.node_id].push_back(&diagnostic);
    }
  }

  std::string Write(const Graph& graph) && {
    text_ =
        "digraph model {\n  node [shape=box, style=\"rounded,filled\", "
        "fillcolor=white, fontname=Helvetica];\n"
        "  edge [fontname=Helvetica, fontsize=10];\n";
    if (findings_.contains(-1)) {
      absl::StrAppend(&text_, "  model [shape=note, ", Marked(-1, {}), "];\n");
    }
    WriteGraph(graph);
    // An edge inside a cluster would pull both its ends into it.
    return absl::StrCat(text_, edges_, "}");
  }

 private:
  bool Shows(const Node* node) const {
    return node != nullptr && (shown_.empty() || shown_.contains(node));
  }

  std::string Marked(int node_id, std::vector<std::string> lines) {
    const char* color = "";
    if (const auto found = findings_.find(node_id); found != findings_.end()) {
      const std::vector<const Diagnostic*>& all = found->second;
      for (const Diagnostic* each : all) lines.push_back(each->message);
      color = std::any_of(all.begin(), all.end(),
                          std::mem_fn(&Diagnostic::is_error))
                  ? ", color=red, penwidth=2, fillcolor=mistyrose"
                  : ", color=orange, fillcolor=lightyellow";
    }
    return DotLabel(lines) + color;
  }

  void WriteEdge(const Value& value, const std::string& to) {
    std::string from = absl::StrCat("v", value.id());
    if (Shows(value.producer())) {
      from = absl::StrCat("n", value.producer()->id());
    } else if (sources_.insert(&value).second) {
      const bool is_fed = value.is_input() && !value.is_constant();
      absl::StrAppend(&text_, "  ", from, " [", DotLabel({value.name()}),
                      is_fed ? ", shape=ellipse, fillcolor=lightblue"
                             : ", shape=plaintext, fontcolor=gray40",
                      "];\n");
    }
    absl::StrAppend(&edges_, "  ", from, " -> ", to, " [",
                    DotLabel({" " + value.type().ToString()}), "];\n");
  }

  // Ends at the value's name if a user of it is not drawn.
  void WriteLooseEnd(const Value& value, const Node* holder) {
    const std::string end = absl::StrCat("o", num_ends_++);
    absl::StrAppend(&text_, "  ", end, " [", DotLabel({value.name()}),
                    value.is_output() ? ", shape=ellipse, fillcolor=palegreen"
                                      : ", shape=plaintext, fontcolor=gray40",
                    "];\n");
    WriteEdge(value, end);
    if (Shows(holder))
      absl::StrAppend(&edges_, "  ", end, " -> n", holder->id(),
                      " [style=dashed];\n");
  }

  void WriteNode(const Node& node) {
    const std::string id = absl::StrCat("n", node.id());
    absl::StrAppend(&text_, "  ", id, " [",
                    Marked(node.id(), {node.op().QualifiedName(), node.name()}),
                    "];\n");
    for (const Value* input : node.inputs()) {
      if (input != nullptr) WriteEdge(*input, id);
    }
    for (const Value* output : node.outputs()) {
      if (output == nullptr || output->is_output()) continue;
      const absl::Span<const Use> uses = output->uses();
      if (std::none_of(uses.begin(), uses.end(),
                       [&](const Use& use) { return Shows(use.node); })) {
        WriteLooseEnd(*output, nullptr);
      }
    }
  }

  void WriteGraph(const Graph& graph) {
    for (const auto& node : graph.nodes()) {
      if (Shows(node.get())) WriteNode(*node);
      for (const Node::Subgraph& subgraph : node->subgraphs()) {
        absl::StrAppend(
            &text_, "  subgraph cluster", num_ends_++, " {\n  ",
            DotLabel({absl::StrCat(subgraph.name, " of ", node->name())}),
            ";\n");
        WriteGraph(*subgraph.graph);
        text_ += "  }\n";
      }
    }
    for (const Value* output : graph.outputs()) {
      if (shown_.empty() || Shows(output->producer()))
        WriteLooseEnd(*output, graph.parent());
    }
  }

  NodeSet shown_;
  HashMap<int, std::vector<const Diagnostic*>> findings_;
  HashSet<const Value*> sources_;
  int num_ends_ = 0;
  std::string text_;
  std::string edges_;
};

class DrawCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    arguments.Option("--around", "NODE", around_,
                     "Draw only the nodes near this one");
    arguments.Number("--steps", 0, 1000, steps_,
                     "How far --around reaches (default 2)");
    arguments.Option("-o,--output", "FILE", output_,
                     "Write to this file instead of standard output");
  }

  ExitStatus Run() override {
    CheckedModel& checked = KeepUntilExit(
        CheckedModel::Load(model_, {.check_stored_element_types = true}));
    PrintDiagnostics(stderr, model_.path, checked.report.diagnostics);
    if (checked.status == ExitStatus::kBadUsage || !checked.model)
      return checked.status;
    const Graph& graph = checked.model->graph();
    NodeSet shown;
    if (!around_.empty()) {
      const Node* center = FindNodeAnywhere(graph, around_);
      if (center == nullptr)
        return Fail(
            UsageError(absl::StrCat("the model has no node '", around_, "'")));
      shown = NodesAround(center, steps_);
    }
    const std::string dot =
        DotWriter(checked.report.diagnostics, std::move(shown)).Write(graph);
    if (output_.empty()) {
      PrintLine(stdout, dot);
    } else if (const absl::Status status = SaveDrawing(dot, graph);
               !status.ok()) {
      return Fail(status);
    }
    return checked.status;
  }

 private:
  absl::Status SaveDrawing(const std::string& dot, const Graph& graph) const {
    OPFORGE_ASSIGN_OR_RETURN(
        const auto file,
        OutputFile::Create(output_, "a drawing", graph.source_files()));
    OPFORGE_RETURN_IF_ERROR(file->Write(dot + "\n"));
    return file->Commit();
  }

  CheckArguments model_;
  std::string around_;
  std::string output_;
  int steps_ = 2;
};

}  // namespace

OPFORGE_COMMAND(
    "draw", DrawCommand,
    "Write the graph for Graphviz, with shapes on the edges and faults marked");

}  // namespace opforge::cli
