#include "graph/evaluation/mistakes.h"

#include <mutex>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace opforge {
namespace {

constexpr char kHasAMistake[] = " has a mistake";

// Gives " at input 'X'" or the like, or nothing if it is none of the node's.
std::string PlaceOf(const void* subject, const Node& node,
                    absl::Span<const Tensor* const> inputs,
                    absl::Span<const Tensor> outputs) {
  if (subject == nullptr) return "";
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i] == subject) {
      return absl::StrCat(" at input '", node.InputName(i), "'");
    }
  }
  for (int port = 0; port < std::ssize(node.op().outputs); ++port) {
    const PortRange range = node.OutputRange(port);
    for (int i = range.begin; i < range.end() && i < std::ssize(outputs); ++i) {
      if (&outputs[i] != subject) continue;
      return absl::StrCat(" at output '", node.op().outputs[port].name, "'");
    }
  }
  for (const Op* op = &node.op(); op != nullptr; op = op->base) {
    for (const Op::Attr& attr : op->attrs) {
      if (&node.attr_or_empty(attr.name) != subject) continue;
      return absl::StrCat(" at attribute '", attr.name, "'");
    }
  }
  return "";
}

}  // namespace

absl::Status MistakeError(absl::string_view culprit, const Mistake& mistake,
                          const Node& node,
                          absl::Span<const Tensor* const> inputs,
                          absl::Span<const Tensor> outputs) {
  return absl::InternalError(absl::StrCat(
      culprit, kHasAMistake, PlaceOf(mistake.subject, node, inputs, outputs),
      ": ", mistake.message));
}

bool TellsOfMistake(absl::string_view message) {
  return absl::StrContains(message, kHasAMistake);
}

void MistakeCarryingPool::Run(int num_tasks,
                              absl::FunctionRef<void(int)> task) {
  if (num_tasks == 1) return task(0);
  std::mutex mutex;
  std::optional<Mistake> found;
  const auto keep = [&](const Mistake& mistake) {
    const std::scoped_lock lock(mutex);
    found = mistake;
    return absl::OkStatus();
  };
  pool_.Run(num_tasks, [&](int index) {
    const auto work = [&] {
      task(index);
      return absl::OkStatus();
    };
    CatchMistakes(work, keep).IgnoreError();
  });
  if (found) ReportMistake(found->message, found->subject);
}

}  // namespace opforge
