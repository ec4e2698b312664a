#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "graph/status.h"
#include "passes/pass.h"
#include "passes/simplify.h"
#include "python/arrays.h"
#include "python/ir/builder.h"
#include "python/ir/classes.h"

namespace opforge::python {
namespace {

std::vector<std::string> ReadNames(nb::handle names, const char* argument) {
  std::vector<std::string> read;
  for (const nb::handle name : ItemsOf(names, argument)) {
    read.push_back(ReadText(name));
  }
  return read;
}

// Runs passes that are written in Python.
class PassCaller {
 public:
  PassCaller(nb::handle passes, nb::handle log) : log_(log) {
    const nb::object type = FromIrModule("Pass");
    for (const nb::handle pass : ItemsOf(passes, "passes")) {
      if (!nb::isinstance(pass, type)) {
        RaiseUsage(absl::StrCat("expected a Pass, not ", TypeNameOf(pass)));
      }
      functions_.append(pass.attr("rewrite"));
      // Each round has a fresh copy, and the round before it freed nodes.
      auto rewrite = [this, index = passes_.size(), is_new_round = true](
                         Node& node, Rewriter& rewriter) mutable {
        if (std::exchange(is_new_round, false)) access_->ForgetAddresses();
        Visit(index, node, rewriter);
      };
      passes_.push_back({ReadText(pass.attr("name")),
                         ReadNames(pass.attr("ops"), "ops"), rewrite});
    }
  }
  PassCaller(const PassCaller&) = delete;
  PassCaller& operator=(const PassCaller&) = delete;

  // `run` takes the graph, the passes and a PassPrinting, and gives a report.
  template <typename Run>
  nb::object RunOn(nb::handle graph, const Run& run) {
    access_.emplace(TopLevel(graph).model, Access::To::kOwn);
    // No Python code may run between two visits, so the text is written last.
    std::string text;
    PassPrinting printing;
    if (!log_.is_none()) {
      printing.to = [&](absl::string_view lines) {
        absl::StrAppend(&text, lines);
      };
    }
    const absl::StatusOr<PassReport> report = [&] {
      const absl::Cleanup forget = [&] { access_->ForgetAddresses(); };
      access_->model().settled_revision = -1;
      // Taking the GIL back for each node would be slow beside a busy thread.
      std::optional<ReleasedGil> released;
      if (passes_.empty()) released.emplace();
      return run(access_->graph(), passes_, printing);
    }();
    access_.reset();
    if (!log_.is_none()) log_.attr("write")(ToStr(text));
    if (error_) std::rethrow_exception(error_);
    Check(report.status());
    nb::dict rewrites;
    for (const auto& [name, count] : report->rewrites) {
      rewrites[ToStr(name)] = count;
    }
    return FromIrModule("PassReport")(rewrites, report->nodes_before,
                                      report->nodes_after, report->rounds);
  }

 private:
  // An exception must not unwind the round, which has erased nodes to free.
  void Visit(size_t index, Node& node, Rewriter& rewriter) {
    Model& model = access_->model();
    model.rewriter = &rewriter;
    model.visited_graph = &node.graph();
    try {
      functions_[index](access_->Wrap(&node),
                        RewriterRef{access_->shared_model()});
    } catch (const std::exception&) {
      error_ = std::current_exception();
      rewriter.Fail(absl::AbortedError("it raised an exception"));
    }
    model.rewriter = nullptr;
  }

  nb::handle log_;
  nb::list functions_;
  std::vector<Pass> passes_;
  std::exception_ptr error_;
  std::optional<Access> access_;
};

nb::object RunPassesOn(nb::handle self, nb::handle passes, int max_rounds,
                       bool trust_axis_names, nb::handle log) {
  return PassCaller(passes, log)
      .RunOn(self, [&](Graph& graph, const std::vector<Pass>& given,
                       const PassPrinting& printing) {
        return RunPasses(graph, given,
                         {.max_rounds = max_rounds,
                          .trust_axis_names = trust_axis_names,
                          .printing = printing});
      });
}

nb::object SimplifyGraph(nb::handle self, nb::handle passes, nb::handle skip,
                         bool trust_axis_names, nb::handle log) {
  SimplifyOptions options = {.skip = ReadNames(skip, "skip"),
                             .trust_axis_names = trust_axis_names};
  return PassCaller(passes, log)
      .RunOn(self, [&](Graph& graph, const std::vector<Pass>& given,
                       const PassPrinting& printing) {
        options.extra_passes = given;
        options.printing = printing;
        return Simplify(graph, options);
      });
}

void ReplaceNode(const RewriterRef& self, nb::handle object,
                 nb::handle values) {
  const nb::list given = OneOrMore(values, "values");
  const Access access(self.model, Access::To::kRewrite);
  Node& node = access.ToNode(object);
  std::vector<Value*> sources;
  for (const nb::handle value : given) {
    sources.push_back(value.is_none() ? nullptr
                                      : &access.ToValue(value, node.graph()));
  }
  access.rewriter().Replace(node, sources);
}

nb::object KnownElements(const RewriterRef& self, nb::handle value) {
  const Access access(self.model, Access::To::kRead);
  const Knowledge known = access.rewriter().KnowledgeOf(access.ToValue(value));
  if (!known.elements.has_value()) return nb::none();
  if (!known.symbolic) {
    return ToReadOnlyArray(known.elements).attr("ravel")().attr("tolist")();
  }
  return ListOf(known.elements.elements<int64_t>(),
                [](int64_t word) { return DimToPython(Dim::FromWord(word)); });
}

}  // namespace

void BindPasses(nb::module_& module, nb::class_<GraphRef>& graph) {
  using nb::arg;
  nb::class_<RewriterRef> rewriter(
      module, "Rewriter",
      R"(Edits a graph for a pass. It adds to the graph of the node that is visited.

A node that an edit leaves unused is removed with it. An edit that is at fault
ends the run with an error, once the pass returns.)");
  BindBuilder(rewriter);
  rewriter
      .def("replace", &ReplaceNode, arg("node"), arg("values"),
           R"(Removes `node`, and gives its users `values`, one for each output.

Each must have the type and the shape of the output that it replaces.)")
      .def(
          "remove",
          [](const RewriterRef& self, nb::handle node) {
            ReplaceNode(self, node, nb::tuple());
          },
          arg("node"), "Removes a node whose outputs nothing uses.")
      .def("elements_of", &KnownElements, arg("value"),
           "The elements of a small tensor as a flat list, if inference knows "
           "them. Those of a shape are dims.");
  graph
      .def("run_passes", &RunPassesOn, arg("passes"), nb::kw_only(),
           arg("max_rounds") = PassOptions().max_rounds,
           arg("trust_axis_names") = PassOptions().trust_axis_names,
           arg("log") = nb::none(),
           R"(Tries the passes on each node, in rounds, until nothing changes.

It also removes unused nodes and constants. If a pass raises an exception, the
edits made so far stay. `log` is a text file that is shown each rewrite.)")
      .def("simplify", &SimplifyGraph, arg("passes") = nb::tuple(),
           nb::kw_only(), arg("skip") = nb::tuple(),
           arg("trust_axis_names") = SimplifyOptions().trust_axis_names,
           arg("log") = nb::none(),
           "Runs the built-in passes on this graph, and `passes` with them.");
}

}  // namespace opforge::python
