#include "graph/registry.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <mutex>

#include "absl/container/node_hash_map.h"
#include "graph/base/hash_table.h"
#include "graph/kernel.h"
#include "graph/row_rule.h"
#include "graph/specs/inherit.h"
#include "graph/specs/join_devices.h"
#include "graph/specs/list_names.h"
#include "graph/status.h"

namespace opforge {
namespace {

using Key = std::pair<std::string, std::string>;

Key KeyOf(absl::string_view domain, absl::string_view name) {
  return {std::string(domain), std::string(name)};
}

struct Declaration {
  void (*declare)(OpSpecBuilder&) = nullptr;
  // Null until it is wanted.
  std::unique_ptr<const absl::StatusOr<OpSpec>> spec;
  SourceLocation where;
  int newest_version = 0;
  // Empty for the op's own declaration.
  std::string device;
};

// What one layer has for one op.
struct Entry {
  std::vector<Declaration> declarations;
  // What JoinDevices has made of them so far. Ops may still point at old ones.
  std::list<OpSpec> joined;
  Rule shape_rule;
  Rule value_rule;
  RowRule row_rule;
  std::list<Kernel> kernels;
};

// The same, with its declarations built and compared.
struct Contribution {
  const OpSpec* spec = nullptr;
  SourceLocation where;
  int newest_version = 0;
  Rule shape_rule;
  Rule value_rule;
  RowRule row_rule;
  std::vector<const Kernel*> kernels;
};

absl::StatusOr<Contribution> Contribute(const Key& key, Entry& entry) {
  std::map<std::string, const Declaration*> by_device;
  for (Declaration& declaration : entry.declarations) {
    if (declaration.spec == nullptr) {
      OpSpecBuilder builder(key.first, key.second);
      declaration.declare(builder);
      declaration.spec =
          std::make_unique<absl::StatusOr<OpSpec>>(builder.Build());
    }
    const absl::StatusOr<OpSpec>& spec = *declaration.spec;
    if (!spec.ok()) {
      return WithContext(declaration.where.ToString(), spec.status());
    }
    const Declaration& first =
        *by_device.try_emplace(declaration.device, &declaration).first->second;
    if (&first != &declaration && **first.spec != *spec) {
      return Invalid(key.first, "::", key.second,
                     " is declared differently at ", first.where.ToString(),
                     " and at ", declaration.where.ToString());
    }
  }
  Contribution result;
  std::vector<const OpSpec*> devices;
  for (const auto& [device, declaration] : by_device) {
    if (!result.where.known()) {
      result.where = declaration->where;
      result.newest_version = declaration->newest_version;
    }
    (device.empty() ? result.spec : devices.emplace_back()) =
        &**declaration->spec;
  }
  if (!devices.empty()) {
    OpSpec joined = JoinDevices(result.spec, devices);
    if (entry.joined.empty() || entry.joined.back() != joined) {
      entry.joined.push_back(std::move(joined));
    }
    result.spec = &entry.joined.back();
  }
  result.shape_rule = entry.shape_rule;
  result.value_rule = entry.value_rule;
  result.row_rule = entry.row_rule;
  for (const Kernel& kernel : entry.kernels) result.kernels.push_back(&kernel);
  return result;
}

absl::Status CheckVersion(const Contribution& layer, int version) {
  const OpSpec& spec = *layer.spec;
  if (layer.newest_version > 0 && version > layer.newest_version) {
    return absl::UnimplementedError(absl::StrCat(
        spec.name, " may have changed by version ", version, " of ",
        spec.domain, "; the newest known is ", layer.newest_version));
  }
  if (version < spec.versions.first) {
    return Invalid(spec.name, " needs version ", spec.versions.first,
                   " or later of ", spec.domain, ", but the graph uses ",
                   version);
  }
  return absl::OkStatus();
}

// A limit on a port that does not exist would rule nothing out.
absl::Status CheckKernelPorts(const Kernel& kernel, const Op& op) {
  const auto no_such = [&](const char* method, const std::string& port,
                           const char* noun, const std::string& known) {
    return Invalid("kernel '", kernel.name, "' of ", op.QualifiedName(),
                   " names '", port, "' in ", method,
                   ", but the op has no such ", noun, "; ", known);
  };
  const auto inputs = [&] {
    return absl::StrCat("its inputs are: ", ListNames(op.spec->inputs));
  };
  for (const auto& [port, types] : kernel.port_types) {
    if (Op::FindKey(op.input_keys, port) == nullptr &&
        Op::FindKey(op.output_keys, port) == nullptr) {
      return no_such("Types", port, "port",
                     absl::StrCat(inputs(), "; its outputs are: ",
                                  ListNames(op.spec->outputs)));
    }
  }
  for (const std::string& port : kernel.moved_ports) {
    if (Op::FindKey(op.input_keys, port) == nullptr) {
      return no_such("Moves", port, "input", inputs());
    }
  }
  return absl::OkStatus();
}

absl::Status AddImplementation(const Contribution& layer, Op& op,
                               std::deque<Kernel>& kernel_store) {
  if (layer.shape_rule) {
    // A rule runs after an equation of its own layer, and replaces all else.
    const bool has_own_equation =
        layer.spec != nullptr && !layer.spec->equations.empty();
    if (!has_own_equation) RetireRules(op, kernel_store);
    op.shape_rules.push_back(layer.shape_rule);
  }
  if (layer.value_rule) op.value_rule = layer.value_rule;
  if (layer.row_rule) op.row_rule = layer.row_rule;
  for (const Kernel* kernel : layer.kernels) {
    OPFORGE_RETURN_IF_ERROR(CheckKernelPorts(*kernel, op));
    op.kernels.insert(std::find_if(op.kernels.begin(), op.kernels.end(),
                                   [&](const Kernel* other) {
                                     return other->priority <= kernel->priority;
                                   }),
                      kernel);
  }
  return absl::OkStatus();
}

// For a message about an op that is declared nowhere.
std::string DescribeImplementation(const Entry& entry) {
  if (!entry.kernels.empty()) {
    return absl::StrCat("kernel '", entry.kernels.front().name, "'");
  }
  if (entry.shape_rule) return "a shape rule";
  return entry.value_rule ? "a value rule" : "a row rule";
}

}  // namespace

struct Registry::State {
  template <typename Edit>
  void Update(absl::string_view domain, absl::string_view name, Edit edit) {
    const std::scoped_lock lock(mutex);
    edit(entries[KeyOf(domain, name)]);
    ++generation;
  }

  // Lowest first.
  std::vector<State*> Layers() {
    std::vector<State*> layers;
    for (State* layer = this; layer != nullptr; layer = layer->parent) {
      layers.insert(layers.begin(), layer);
    }
    return layers;
  }

  // Changes whenever anything is registered in this layer or below.
  int64_t StackGeneration() const {
    return generation + (parent != nullptr ? parent->StackGeneration() : 0);
  }

  absl::StatusOr<std::vector<Contribution>> Collect(const Key& key);
  absl::StatusOr<Op*> Declared(const Contribution& layer, int version,
                               const Op* below);
  absl::StatusOr<const Op*> Resolve(const Key& key, int version);

  State* parent = nullptr;
  std::atomic<int64_t> generation = 0;
  // The StackGeneration() at which FindStrays() last found none.
  std::atomic<int64_t> generation_without_strays = 0;
  std::atomic<EquationCompiler> compiler = nullptr;

  // Guards what was registered. No other is taken while it is held.
  std::mutex mutex;
  absl::node_hash_map<Key, Entry> entries;
  HashMap<std::string, int> newest_versions;

  // Guards what was looked up.
  std::mutex lookup_mutex;
  int64_t found_generation = 0;
  HashMap<std::pair<Key, int>, const Op*> found;
  std::deque<Op> ops;
  std::deque<Kernel> inherited_kernels;
};

absl::StatusOr<std::vector<Contribution>> Registry::State::Collect(
    const Key& key) {
  std::vector<Contribution> contributions;
  for (State* layer : Layers()) {
    const std::scoped_lock lock(layer->mutex);
    const auto entry = layer->entries.find(key);
    if (entry == layer->entries.end()) continue;
    OPFORGE_ASSIGN_OR_RETURN(contributions.emplace_back(),
                             Contribute(key, entry->second));
  }
  return contributions;
}

absl::StatusOr<Op*> Registry::State::Declared(const Contribution& layer,
                                              int version, const Op* below) {
  OPFORGE_RETURN_IF_ERROR(CheckVersion(layer, version));
  const auto at_fault = [&](const absl::Status& status) {
    return WithContext(absl::StrCat("the declaration of ", layer.spec->name,
                                    " at ", layer.where.ToString()),
                       status);
  };
  absl::StatusOr<Op> op = SpecAtVersion(*layer.spec, version);
  if (!op.ok()) return at_fault(op.status());
  if (!op->equation.empty()) {
    const State* owner = this;
    while (owner != nullptr && owner->compiler == nullptr)
      owner = owner->parent;
    if (owner == nullptr) {
      return at_fault(
          Invalid("an equation needs a registry that is stacked on "
                  "Registry::Builtin()"));
    }
    // A spec from a file has no place in source, and may have had a C++ rule
    // that the file cannot carry.
    const bool stands_alone = !layer.shape_rule && layer.where.known();
    absl::StatusOr<Rule> rule = owner->compiler.load()(*op, stands_alone);
    if (!rule.ok()) return at_fault(rule.status());
    op->shape_rules.push_back(*std::move(rule));
  }
  if (below != nullptr && CanInherit(*op, *below)) {
    Inherit(*below, *op, inherited_kernels);
  }
  return &ops.emplace_back(*std::move(op));
}

absl::StatusOr<const Op*> Registry::State::Resolve(const Key& key,
                                                   int version) {
  OPFORGE_ASSIGN_OR_RETURN(const std::vector<Contribution> layers,
                           Collect(key));
  absl::StatusOr<Op*> op = absl::UnimplementedError(absl::StrCat(
      "no op '", key.second, "' is declared in domain '", key.first, "'"));
  for (const Contribution& layer : layers) {
    if (layer.spec != nullptr) {
      op = Declared(layer, version, op.value_or(nullptr));
    }
    if (op.ok()) {
      OPFORGE_RETURN_IF_ERROR(
          AddImplementation(layer, **op, inherited_kernels));
    }
  }
  return op;
}

Registry& Registry::Builtin() {
  static auto* const registry = new Registry;
  return *registry;
}

Registry& Registry::Global() { return Of(Layer::kUser); }

Registry& Registry::Of(Layer layer) {
  static const auto kLayers = [] {
    std::array<Registry*, static_cast<size_t>(Layer::kUser) + 1> layers = {
        &Builtin()};
    for (size_t i = 1; i < layers.size(); ++i) {
      layers[i] = new Registry(layers[i - 1]);
    }
    return layers;
  }();
  return *kLayers[static_cast<size_t>(layer)];
}

Registry::Registry(const Registry* parent) : state_(std::make_unique<State>()) {
  if (parent != nullptr) state_->parent = parent->state_.get();
}

Registry::~Registry() = default;

void Registry::Declare(OpSpec spec, SourceLocation where) {
  const Key key = KeyOf(spec.domain, spec.name);
  DeclareForDevice(key.first, key.second, "", std::move(spec), where);
}

void Registry::DeclareForDevice(absl::string_view domain,
                                absl::string_view name,
                                absl::string_view device,
                                absl::StatusOr<OpSpec> spec,
                                SourceLocation where) {
  state_->Update(domain, name, [&](Entry& entry) {
    entry.declarations.push_back(
        {.spec = std::make_unique<absl::StatusOr<OpSpec>>(std::move(spec)),
         .where = where,
         .device = std::string(device)});
  });
}

void Registry::DeclareLazily(const OpDomain& domain, absl::string_view name,
                             void (*declare)(OpSpecBuilder&),
                             SourceLocation where) {
  state_->Update(domain.name, name, [&](Entry& entry) {
    entry.declarations.push_back(
        {declare, nullptr, where, domain.newest_version});
    if (domain.newest_version > 0) {
      state_->newest_versions[domain.name] = domain.newest_version;
    }
  });
}

void Registry::AddShapeRule(absl::string_view domain, absl::string_view name,
                            Rule rule) {
  state_->Update(domain, name,
                 [&](Entry& entry) { entry.shape_rule = std::move(rule); });
}

void Registry::AddValueRule(absl::string_view domain, absl::string_view name,
                            Rule rule) {
  state_->Update(domain, name,
                 [&](Entry& entry) { entry.value_rule = std::move(rule); });
}

void Registry::AddRowRule(absl::string_view domain, absl::string_view name,
                          RowRule rule) {
  state_->Update(domain, name,
                 [&](Entry& entry) { entry.row_rule = std::move(rule); });
}

void Registry::AddKernel(absl::string_view domain, absl::string_view name,
                         Kernel kernel) {
  state_->Update(domain, name, [&](Entry& entry) {
    entry.kernels.push_back(std::move(kernel));
  });
}

void Registry::SetEquationCompiler(EquationCompiler compiler) {
  state_->compiler = compiler;
}

absl::StatusOr<const Op*> Registry::Find(absl::string_view domain,
                                         absl::string_view name,
                                         std::optional<int> version) const {
  if (!version) version = NewestVersion(domain);
  const std::pair key(KeyOf(domain, name),
                      version.value_or(VersionRange::kOpen - 1));

  const std::scoped_lock lock(state_->lookup_mutex);
  const int64_t generation = state_->StackGeneration();
  if (std::exchange(state_->found_generation, generation) != generation) {
    state_->found.clear();
  }
  if (const auto hit = state_->found.find(key); hit != state_->found.end()) {
    return hit->second;
  }
  OPFORGE_ASSIGN_OR_RETURN(const Op* op,
                           state_->Resolve(key.first, key.second));
  return state_->found[key] = op;
}

std::optional<int> Registry::NewestVersion(absl::string_view domain) const {
  for (State* layer = state_.get(); layer != nullptr; layer = layer->parent) {
    const std::scoped_lock lock(layer->mutex);
    const auto newest = layer->newest_versions.find(domain);
    if (newest != layer->newest_versions.end()) return newest->second;
  }
  return std::nullopt;
}

std::vector<Registry::OpName> Registry::ListOps() const {
  std::vector<OpName> names;
  for (State* layer : state_->Layers()) {
    const std::scoped_lock lock(layer->mutex);
    for (const auto& [key, entry] : layer->entries) {
      if (!entry.declarations.empty()) names.push_back({key.first, key.second});
    }
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::vector<Registry::OpName> Registry::ListImplementedHere() const {
  std::vector<OpName> names;
  const std::scoped_lock lock(state_->mutex);
  for (const auto& [key, entry] : state_->entries) {
    if (entry.shape_rule || entry.value_rule || entry.row_rule ||
        !entry.kernels.empty()) {
      names.push_back({key.first, key.second});
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<Registry::Stray> Registry::FindStrays() const {
  const int64_t generation = state_->StackGeneration();
  if (generation == state_->generation_without_strays) return {};
  const std::vector<State*> layers = state_->Layers();
  std::map<Key, std::string> undeclared;
  for (State* layer : layers) {
    const std::scoped_lock lock(layer->mutex);
    for (const auto& [key, entry] : layer->entries) {
      if (entry.declarations.empty())
        undeclared[key] = DescribeImplementation(entry);
    }
  }
  for (State* layer : layers) {
    const std::scoped_lock lock(layer->mutex);
    std::erase_if(undeclared, [&](const auto& item) {
      const auto entry = layer->entries.find(item.first);
      return entry != layer->entries.end() &&
             !entry->second.declarations.empty();
    });
  }
  std::vector<Stray> strays;
  for (const auto& [key, what] : undeclared) {
    const OpName op = {key.first, key.second};
    strays.push_back(
        {op, absl::StrCat(what, " is registered for ", DescribeMissingOp(op))});
  }
  if (strays.empty()) state_->generation_without_strays = generation;
  return strays;
}

absl::Status Registry::CheckForStrays() const {
  const std::vector<Stray> strays = FindStrays();
  return strays.empty() ? absl::OkStatus() : Invalid(strays.front().message);
}

std::string Registry::DescribeMissingOp(const OpName& missing) const {
  std::string text = absl::StrCat("'", missing.name, "', but domain '",
                                  missing.domain, "' has no such op");
  for (const OpName& op : ListOps()) {
    if (op.name != missing.name) continue;
    return absl::StrCat(text, "; domain '", op.domain, "' has one");
  }
  return text;
}

}  // namespace opforge
