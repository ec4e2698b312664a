#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "graph/status.h"
#include "python/bindings.h"
#include "python/ir/access.h"
#include "python/runner.h"
#include "runtime/session.h"

namespace opforge::python {
namespace {

// Calls `visit` on each name and value of a mapping.
template <typename Visit>
void ForEachItem(nb::handle mapping, const char* argument, const Visit& visit) {
  const nb::dict dict = AsDict(mapping, argument);
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(dict.ptr(), &at, &key, &value) != 0;) {
    // Converting a value may run code that edits the dict.
    const nb::object name = nb::borrow(key);
    nb::object spill;
    visit(ViewText(name, spill), nb::borrow(value));
  }
}

Tensor UnwrapNamed(absl::StatusOr<Tensor> tensor, const char* kind,
                   absl::string_view name) {
  if (tensor.ok()) return *std::move(tensor);
  Raise(WithContext(absl::StrCat(kind, " '", name, "'"), tensor.status()));
}

// A sequence is a list or a tuple, and an empty optional is None.
absl::StatusOr<Tensor> ReadInput(nb::handle object, Form form, DataType dtype,
                                 ArrayScope& arrays) {
  if (form == Form::kTensor) return arrays.Read(object, dtype);
  std::vector<Tensor> items;
  if (form == Form::kSequence) {
    if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) {
      return Invalid("a sequence is a list of arrays, not ",
                     TypeNameOf(object));
    }
    for (const nb::handle item : nb::tuple(object)) {
      OPFORGE_ASSIGN_OR_RETURN(items.emplace_back(), arrays.Read(item, dtype));
    }
  } else if (!object.is_none()) {
    const Form inner =
        form == Form::kOptional ? Form::kTensor : Form::kSequence;
    OPFORGE_ASSIGN_OR_RETURN(items.emplace_back(),
                             ReadInput(object, inner, dtype, arrays));
  }
  const DataType given = items.empty() ? dtype : items[0].dtype();
  return Tensor::OfItems(form, given, std::move(items));
}

std::unique_ptr<Session> MakeSession(nb::handle graph, nb::handle threads,
                                     nb::handle cache_bytes, bool fuse) {
  SessionOptions options = {.fuse = fuse};
  if (!nb::try_cast(threads, options.threads)) {
    RaiseUsage("`threads` must be a count, or 0 for one for each core");
  }
  if (!nb::try_cast(cache_bytes, options.cache_bytes)) {
    RaiseUsage("`cache_bytes` must be an integer that is not negative");
  }
  const Access access(TopLevel(graph).model, Access::To::kOwn);
  return Unwrap(WithoutGil(
      [&] { return Session::Create(access.model().graph, options); }));
}

// opforge.Session.
class NamedSession {
 public:
  NamedSession(nb::handle loaded, nb::handle threads, nb::handle cache_bytes,
               bool fuse)
      : runner_(MakeSession(loaded, threads, cache_bytes, fuse)) {
    for (const Value* input : graph().inputs()) {
      const ValueType* type = input->declared_type();
      input_types_.push_back(type != nullptr ? type : &input->type());
    }
    for (const Value* output : graph().outputs()) {
      output_names_.push_back(ToStr(output->name()));
    }
  }

  nb::dict Run(nb::handle inputs, nb::handle donate, nb::handle out) {
    RunArguments arguments;
    Gather(inputs, donate, out, arguments);
    const std::vector<Tensor> results = runner_.Run(arguments);
    nb::dict outputs;
    // Of outputs with one name, the first is the one that `out` fills.
    for (size_t i = 0; i < results.size(); ++i) {
      if (i > 0 && outputs.contains(output_names_[i])) continue;
      outputs[output_names_[i]] = arguments.arrays.ToObject(results[i]);
    }
    return outputs;
  }

  nb::list TimeNodes(nb::handle inputs, nb::handle donate, nb::handle out) {
    Profile profile;
    RunArguments arguments;
    arguments.profile = &profile;
    Gather(inputs, donate, out, arguments);
    runner_.Run(arguments);
    const nb::object record = RecordType("NodeTime");
    return ListOf(profile, [&](const NodeTime& time) {
      return record(ToStr(time.node->name()),
                    ToStr(time.node->op().QualifiedName()),
                    ToStr(time.kernel->name),
                    std::chrono::duration<double>(time.elapsed).count(),
                    time.region > 0 ? nb::cast(time.region) : nb::none(),
                    ToStr(time.unfused_because));
    });
  }

  void ReleaseCache() const { session().ReleaseCache(); }

 private:
  const Session& session() const { return runner_.session(); }
  const Graph& graph() const { return session().graph(); }

  void Gather(nb::handle inputs, nb::handle donate, nb::handle out,
              RunArguments& arguments) const {
    auto& donated = arguments.donate;
    if (!donate.is_none()) {
      for (const nb::handle name : NamesIn(donate)) {
        nb::object spill;
        donated.push_back(Unwrap(session().FindInput(ViewText(name, spill))));
      }
    }
    ArrayScope& arrays = arguments.arrays;
    arguments.inputs.resize(input_types_.size());
    ForEachItem(
        inputs, "inputs", [&](absl::string_view name, nb::handle array) {
          const int index = Unwrap(session().FindInput(name));
          const auto [form, dtype] =
              std::pair(input_types_[index]->form, input_types_[index]->dtype);
          arguments.inputs[index] = UnwrapNamed(
              form == Form::kTensor && absl::c_linear_search(donated, index)
                  ? arrays.ReadDonated(array, dtype)
                  : ReadInput(array, form, dtype, arrays),
              "input", name);
        });
    if (out.is_none()) return;
    arguments.outputs.resize(output_names_.size());
    ForEachItem(out, "out", [&](absl::string_view name, nb::handle array) {
      arguments.outputs[Unwrap(session().FindOutput(name))] =
          UnwrapNamed(arrays.ReadBuffer(array), "the buffer for output", name);
    });
  }

  Runner runner_;
  std::vector<const ValueType*> input_types_;
  std::vector<nb::str> output_names_;
};

}  // namespace

nb::list NamesIn(nb::handle donate) {
  nb::list names;
  if (nb::isinstance<nb::str>(donate)) {
    names.append(donate);
  } else if (nb::isinstance<nb::iterable>(donate)) {
    names.extend(donate);
  } else if (!donate.is_none()) {
    RaiseUsage(
        absl::StrCat("`donate` must name inputs, not be ", TypeNameOf(donate)));
  }
  return names;
}

void BindSession(nb::module_& module) {
  using nb::arg;
  nb::class_<NamedSession>(
      module, "Session", nb::is_weak_referenceable(),
      R"(A graph, checked and planned once, to be run many times and from many threads.

`threads` counts the caller, and 0 means one for each core. At most
`cache_bytes` of freed buffers are kept for later runs. With `fuse` off, the
nodes run one by one, as the model has them.)")
      .def(nb::init<nb::handle, nb::handle, nb::handle, bool>(),
           arg("graph").none(), arg("threads").none() = 0, nb::kw_only(),
           arg("cache_bytes") = BufferCache::kDefaultLimit, arg("fuse") = true)
      .def("run", &NamedSession::Run, arg("inputs").none(), nb::kw_only(),
           arg("donate") = nb::none(), arg("out") = nb::none(),
           R"(Runs the graph on arrays by name, and gives its outputs by name.

The inputs named in `donate` may be overwritten and handed back as outputs.
`out` maps names of outputs to the arrays that they are to go in.)")
      .def("profile", &NamedSession::TimeNodes, arg("inputs").none(),
           nb::kw_only(), arg("donate") = nb::none(), arg("out") = nb::none(),
           "Runs the graph once, and gives the time that each node took.")
      .def("release_cache", &NamedSession::ReleaseCache,
           "Frees the buffers that are kept for reuse.");
}

}  // namespace opforge::python
