#include "python/op_function.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "graph/status.h"
#include "python/attrs.h"
#include "runtime/worker_pool.h"

namespace opforge::python {
namespace {

constexpr size_t kMaxPrepared = 32;

// Guarded by the GIL, and kept for life.
struct DirectResources {
  static DirectResources& Get() {
    static auto* const resources = new DirectResources;
    return *resources;
  }

  std::shared_ptr<ThreadPool> threads = MakeWorkerPool();
  std::shared_ptr<BufferCache> cache = std::make_shared<BufferCache>();
};

// Reads the arguments of one call.
class CallReader {
 public:
  CallReader(const Op& op, OpCall& call, RunArguments& run)
      : op_(op), call_(call), run_(run), ports_(op.inputs.size()) {}

  void Read(const nb::tuple& positional, nb::handle named) {
    if (positional.size() > ports_.size()) {
      Refuse(absl::StrCat("takes ", ports_.size(), " input(s), but ",
                          positional.size(),
                          " were given; a dynamic input is "
                          "one list, and attributes go by name"));
    }
    for (size_t i = 0; i < positional.size(); ++i) {
      ports_[i].given = positional[i];
    }
    if (named.is_valid()) {
      for (const auto [key, value] : nb::borrow<nb::dict>(named)) {
        nb::object spill;
        ReadNamed(ViewText(key, spill), value);
      }
    }
    for (size_t i = 0; i < ports_.size(); ++i) Expand(static_cast<int>(i));
    // Arrays go first, since they decide the types of literals.
    run_.inputs.resize(operands_.size());
    Convert(/*literals=*/false);
    Convert(/*literals=*/true);
    if (out_.is_valid()) ReadOut();
  }

 private:
  struct Port {
    nb::handle given;
    bool donated = false;
  };
  struct Operand {
    nb::object object;
    int port;
    // In OpCall::inputs.
    size_t position;
  };

  [[noreturn]] void Refuse(absl::string_view why) const {
    RaiseUsage(absl::StrCat(op_.QualifiedName(), " ", why));
  }

  template <typename T>
  T Take(absl::StatusOr<T> result, const char* kind,
         absl::string_view name) const {
    if (result.ok()) return *std::move(result);
    Raise(WithContext(
        absl::StrCat(op_.QualifiedName(), ": ", kind, " '", name, "'"),
        result.status()));
  }

  void ReadNamed(absl::string_view name, nb::handle value) {
    // A name that Python reserves is written with an underscore after it.
    if (ReadClause(name, value) ||
        ReadClause(absl::StripSuffix(name, "_"), value)) {
      return;
    }
    if (name == "out") {
      if (!value.is_none()) out_ = value;
    } else if (name == "donate") {
      ReadDonate(value);
    } else if (name == "num_outputs" && HasDynamicOutput(op_)) {
      ReadNumOutputs(value);
    } else {
      Refuse(absl::StrCat("has no input or attribute '", name,
                          "'; it has: ", ListClauses()));
    }
  }

  bool ReadClause(absl::string_view name, nb::handle value) {
    if (const int port = op_.FindInput(name); port >= 0) {
      if (ports_[port].given.is_valid()) {
        Refuse(absl::StrCat("got input '", name, "' twice"));
      }
      ports_[port].given = value;
      return true;
    }
    const Op::Attr* attr = op_.FindAttr(name);
    if (attr == nullptr) return false;
    if (value.is_none()) return true;
    call_.attrs.push_back(
        {attr->name, Take(ParseAttr(attr->kind, value), "attribute", name)});
    if (name == "num_outputs" && HasDynamicOutput(op_)) ReadNumOutputs(value);
    return true;
  }

  std::string ListClauses() const {
    std::vector<absl::string_view> names;
    for (const Op::Port& port : op_.inputs) names.emplace_back(port.name);
    for (const Op::Attr& attr : op_.attrs) names.emplace_back(attr.name);
    return absl::StrJoin(names, ", ");
  }

  void ReadNumOutputs(nb::handle value) {
    if (value.is_none()) return;
    int count = 0;
    if (!nb::try_cast(value, count) || count < 0 ||
        count > kMaxDynamicOutputs) {
      Refuse(
          absl::StrCat("takes a `num_outputs` from 0 to ", kMaxDynamicOutputs));
    }
    call_.num_outputs = count;
  }

  void ReadDonate(nb::handle names) {
    for (const nb::handle item : NamesIn(names)) {
      nb::object spill;
      const absl::string_view name = ViewText(item, spill);
      const int port = op_.FindInput(name);
      if (port < 0) Refuse(absl::StrCat("has no input '", name, "' to donate"));
      ports_[port].donated = true;
    }
  }

  void ReadOut() {
    const nb::tuple buffers =
        PyList_Check(out_.ptr()) || PyTuple_Check(out_.ptr())
            ? nb::tuple(out_)
            : nb::make_tuple(out_);
    for (const nb::handle buffer : buffers) {
      run_.outputs.push_back(
          buffer.is_none()
              ? Tensor()
              : Take(run_.arrays.ReadBuffer(buffer), "argument", "out"));
    }
  }

  void Expand(int index) {
    const Op::Port& port = op_.inputs[index];
    const nb::handle given = ports_[index].given;
    const bool absent = !given.is_valid() || given.is_none();
    const auto add = [&](nb::handle object) {
      operands_.push_back({nb::borrow(object), index, call_.inputs.size()});
      call_.inputs.emplace_back();
    };
    if (port.arity == Arity::kDynamic) {
      if (!absent && !PyList_Check(given.ptr()) &&
          !PyTuple_Check(given.ptr())) {
        Refuse(absl::StrCat("takes a list of arrays as '", port.name, "', not ",
                            TypeNameOf(given)));
      }
      const nb::tuple items = absent ? nb::tuple() : nb::tuple(given);
      call_.dynamic_input_counts.push_back(static_cast<int>(items.size()));
      for (const nb::handle item : items) add(item);
    } else if (!absent) {
      add(given);
    } else if (port.arity == Arity::kOptional) {
      call_.inputs.push_back({DT_UNDEFINED, 0});
    } else {
      Refuse(absl::StrCat("needs input '", port.name, "'"));
    }
  }

  void Convert(bool literals) {
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Operand& operand = operands_[i];
      if (IsLiteral(operand.object) != literals) continue;
      const DataType dtype = literals ? LiteralType(operand) : DT_UNDEFINED;
      const bool donated = ports_[operand.port].donated;
      if (donated) run_.donate.push_back(static_cast<int>(i));
      Tensor& tensor = run_.inputs[i];
      tensor = Take(donated ? run_.arrays.ReadDonated(operand.object, dtype)
                            : run_.arrays.Read(operand.object, dtype),
                    "input", op_.inputs[operand.port].name);
      call_.inputs[operand.position] = {tensor.dtype(), tensor.rank()};
    }
  }

  // That of an array which must have the same type. Without one, the usual type
  // of the widest kind among the literals that must agree.
  DataType LiteralType(const Operand& literal) {
    const Op::Port& port = op_.inputs[literal.port];
    DataType widest = DT_UNDEFINED;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Operand& other = operands_[i];
      if (&other != &literal &&
          (port.variable < 0 ||
           op_.inputs[other.port].variable != port.variable)) {
        continue;
      }
      if (run_.inputs[i].has_value()) return run_.inputs[i].dtype();
      widest = WiderLiteralType(widest, other.object);
    }
    return UsualLiteralType(port, widest);
  }

  const Op& op_;
  OpCall& call_;
  RunArguments& run_;
  absl::InlinedVector<Port, 6> ports_;
  absl::InlinedVector<Operand, 6> operands_;
  nb::handle out_;
};

// An array for each port, or a list for a dynamic one; a tuple if there are
// several ports.
nb::object GroupResults(const Node& node, absl::Span<const Tensor> results,
                        const ArrayScope& arrays) {
  const std::vector<Op::Port>& ports = node.op().outputs;
  const auto group = [&](int port) -> nb::object {
    const PortRange range = node.OutputRange(port);
    if (ports[port].arity != Arity::kDynamic) {
      return arrays.ToObject(results[range.begin]);
    }
    return ListOf(
        results.subspan(range.begin, range.count),
        [&](const Tensor& tensor) { return arrays.ToObject(tensor); });
  };
  if (ports.size() == 1) return group(0);
  nb::list groups;
  for (size_t i = 0; i < ports.size(); ++i) {
    groups.append(group(static_cast<int>(i)));
  }
  return nb::tuple(groups);
}

}  // namespace

struct OpFunction::Prepared {
  const Graph& graph() const { return runner.session().graph(); }

  OpCall call;
  std::shared_ptr<ThreadPool> threads;
  Runner runner;
};

nb::object OpFunction::Call(const nb::tuple& positional, nb::handle named) {
  OpCall call;
  RunArguments arguments;
  CallReader(op_, call, arguments).Read(positional, named);
  // Another thread may drop it from the list while this one runs.
  const std::shared_ptr<Prepared> prepared = Prepare(call, arguments.inputs);
  const std::vector<Tensor> results = prepared->runner.Run(arguments);
  return GroupResults(*prepared->graph().nodes()[0], results, arguments.arrays);
}

std::shared_ptr<OpFunction::Prepared> OpFunction::Prepare(
    OpCall& call, absl::Span<const Tensor> tensors) {
  const DirectResources& shared = DirectResources::Get();
  const bool count_is_guessed = !call.num_outputs && HasDynamicOutput(op_);
  const auto found =
      std::find_if(prepared_.begin(), prepared_.end(), [&](const auto& entry) {
        return entry->call == call && entry->threads == shared.threads &&
               (!count_is_guessed ||
                CheckOpShapes(entry->graph(), tensors).ok());
      });
  if (found != prepared_.end()) {
    std::rotate(prepared_.begin(), found, found + 1);
    return prepared_.front();
  }
  Runner runner(Unwrap(Session::Create(
      Unwrap(MakeOpGraph(op_, call, tensors)),
      {.thread_pool = shared.threads, .allocator = shared.cache})));
  if (prepared_.size() == kMaxPrepared) prepared_.pop_back();
  return *prepared_.insert(
      prepared_.begin(),
      std::make_shared<Prepared>(
          Prepared{std::move(call), shared.threads, std::move(runner)}));
}

void OpFunction::SetThreads(int threads) {
  Check(CheckThreadCount(threads));
  DirectResources::Get().threads = MakeWorkerPool(threads);
}

void OpFunction::ReleaseCache() { DirectResources::Get().cache->Release(); }

}  // namespace opforge::python
