#include "onnxruntime/provider.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "onnxruntime/claims.h"
#include "onnxruntime/host_threads.h"
#include "onnxruntime/part_runner.h"
#include "onnxruntime/read_graph.h"
#include "onnxruntime/repeats.h"
#include "onnxruntime/runnable.h"
#include "shape_infer/shape_inference.h"

namespace opforge::ort {
namespace {

constexpr char kClaimOption[] = "ep.opforgeexecutionprovider.claim";

absl::StatusOr<Claim> ReadClaimOption(const Host& host,
                                      const OrtSessionOptions* options) {
  const OrtApi& api = host.api;
  int is_set = 0;
  OPFORGE_RETURN_IF_ERROR(
      host.Check(api.HasSessionConfigEntry(options, kClaimOption, &is_set)));
  if (is_set == 0) return Claim::kFaster;
  size_t size = 0;
  OPFORGE_RETURN_IF_ERROR(host.Check(
      api.GetSessionConfigEntry(options, kClaimOption, nullptr, &size)));
  std::string text(size, '\0');
  OPFORGE_RETURN_IF_ERROR(host.Check(
      api.GetSessionConfigEntry(options, kClaimOption, text.data(), &size)));
  text.pop_back();
  if (text == "faster") return Claim::kFaster;
  if (text == "all") return Claim::kAll;
  return Invalid("opforge's option 'claim' is '", text,
                 "', but must be 'faster' or 'all'");
}

// The kernel of one fused node.
struct FusedKernel : OrtNodeComputeInfo {
  FusedKernel(const Host& host, ThreadCounter& counter,
              std::shared_ptr<PartRunner> runner)
      : OrtNodeComputeInfo{},
        host(host),
        counter(counter),
        runner(std::move(runner)) {
    ort_version_supported = kApiVersion;
    CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*,
                     void** state) noexcept -> OrtStatus* {
      *state = nullptr;
      return nullptr;
    };
    ReleaseState = [](OrtNodeComputeInfo*, void*) noexcept {};
    Compute = [](OrtNodeComputeInfo* self, void*,
                 OrtKernelContext* context) noexcept {
      auto& kernel = *static_cast<FusedKernel*>(self);
      return kernel.host.Answer([&] { return kernel.Run(context); });
    };
  }

  absl::Status Run(OrtKernelContext* context) const {
    HostThreads threads(host, context, counter.Count(host, context));
    return runner->Run(context, threads);
  }

  const Host& host;
  ThreadCounter& counter;
  std::shared_ptr<PartRunner> runner;
};

class Provider : public OrtEp {
 public:
  Provider(const Host& host, const OrtLogger* logger, Claim claim)
      : OrtEp{}, host_(host), logger_(logger), claim_(claim) {
    ort_version_supported = kApiVersion;
    GetName = [](const OrtEp*) noexcept -> const char* {
      return kProviderName;
    };
    GetCapability = [](OrtEp* self, const OrtGraph* graph,
                       OrtEpGraphSupportInfo* claims) noexcept {
      auto& provider = *static_cast<Provider*>(self);
      return provider.host_.Answer(
          [&] { return provider.Offer(graph, claims); });
    };
    Compile = [](OrtEp* self, const OrtGraph**, const OrtNode** fused_nodes,
                 size_t count, OrtNodeComputeInfo** kernels,
                 OrtNode**) noexcept {
      auto& provider = *static_cast<Provider*>(self);
      return provider.host_.Answer([&] {
        return provider.MakeKernels({fused_nodes, count}, kernels);
      });
    };
    // The provider owns them, and is released next.
    ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo**,
                                 size_t) noexcept {};
  }

 private:
  // All that can go wrong is done here, since a failure in Compile fails the
  // whole session. A graph that opforge cannot take is just not claimed.
  absl::Status Offer(const OrtGraph* source, OrtEpGraphSupportInfo* claims) {
    claimed_.clear();
    OPFORGE_ASSIGN_OR_RETURN(const OrtNode* parent,
                             host_.Get(host_.api.Graph_GetParentNode, source));
    // A subgraph is offered before its node, with which it may yet be claimed.
    if (parent != nullptr) return absl::OkStatus();
    const absl::Status status = ClaimParts(source, claims);
    if (!status.ok()) Log(absl::StrCat("claims no more: ", status.message()));
    return absl::OkStatus();
  }

  absl::Status ClaimParts(const OrtGraph* source,
                          OrtEpGraphSupportInfo* claims) {
    OPFORGE_ASSIGN_OR_RETURN(const HostGraph whole, ReadGraph(host_, source));
    Graph& graph = *whole.graph;
    if (!MayHaveClaims(graph, claim_)) return absl::OkStatus();
    // The choice rests only on what holds in every run. A part is then told
    // what the model merely states as well, since it checks that of its inputs.
    const InferenceReport report =
        InferShapes(graph, {.exact = true,
                            .trust_stored_shapes = false,
                            .trust_axis_names = false});
    OPFORGE_RETURN_IF_ERROR(report.status());
    OPFORGE_ASSIGN_OR_RETURN(const std::vector<Part> parts,
                             ChooseParts(graph, claim_, {host_, report}));
    OPFORGE_ASSIGN_OR_RETURN(std::vector<std::unique_ptr<Graph>> graphs,
                             Extract(parts));
    SessionOptions options = {.threads = 1, .kernel_filter = IsBuiltin};
    // Otherwise each part would keep buffers that the next could have used.
    if (parts.size() > 1) options.allocator = std::make_shared<BufferCache>();
    for (size_t i = 0; i < parts.size(); ++i) {
      const absl::Status status =
          ClaimPart(whole, parts[i], std::move(graphs[i]), options, claims);
      std::string text = status.ok() ? "claims" : "leaves";
      for (const Node* node : parts[i].nodes) {
        absl::StrAppend(&text, "\n  ", node->Describe());
      }
      if (!status.ok()) absl::StrAppend(&text, "\nbecause ", status.message());
      Log(text);
    }
    return absl::OkStatus();
  }

  absl::Status ClaimPart(const HostGraph& whole, const Part& part,
                         std::unique_ptr<Graph> graph,
                         const SessionOptions& options,
                         OrtEpGraphSupportInfo* claims) {
    OPFORGE_RETURN_IF_ERROR(RestoreRepeats(part, *graph));
    OPFORGE_ASSIGN_OR_RETURN(
        const std::shared_ptr<PartRunner> runner,
        PartRunner::Create(host_, std::move(graph), options));
    std::vector<const OrtNode*> nodes;
    for (const Node* node : part.nodes) {
      nodes.push_back(whole.host_nodes.find(node)->second);
    }
    for (const Value* output : part.outputs) claimed_[output->name()] = runner;
    const OrtNodeFusionOptions fusion = {.ort_version_supported = kApiVersion,
                                         .drop_constant_initializers = false};
    return host_.Check(host_.api.GetEpApi()->EpGraphSupportInfo_AddNodesToFuse(
        claims, nodes.data(), nodes.size(), &fusion));
  }

  absl::Status MakeKernels(absl::Span<const OrtNode* const> fused_nodes,
                           OrtNodeComputeInfo** kernels) {
    const OrtApi& api = host_.api;
    for (const OrtNode* node : fused_nodes) {
      OPFORGE_ASSIGN_OR_RETURN(
          const auto outputs,
          host_.List(api.Node_GetNumOutputs, api.Node_GetOutputs, node));
      OPFORGE_ASSIGN_OR_RETURN(const char* name,
                               host_.Get(api.GetValueInfoName, outputs.at(0)));
      const auto found = claimed_.find(name);
      if (found == claimed_.end()) {
        return absl::InternalError(absl::StrCat("no part gives '", name, "'"));
      }
      OPFORGE_RETURN_IF_ERROR(found->second->Bind(node));
      kernels_.push_back(
          std::make_unique<FusedKernel>(host_, counter_, found->second));
      *kernels++ = kernels_.back().get();
    }
    return absl::OkStatus();
  }

  void Log(const std::string& text) const {
    host_
        .Check(host_.api.Logger_LogMessage(logger_, ORT_LOGGING_LEVEL_INFO,
                                           ("opforge " + text).c_str(),
                                           __FILE__, __LINE__, __func__))
        .IgnoreError();
  }

  const Host host_;
  const OrtLogger* logger_;
  Claim claim_;
  ThreadCounter counter_;
  // The parts of the graph that was offered last, by the names of their
  // outputs.
  HashMap<std::string, std::shared_ptr<PartRunner>> claimed_;
  std::vector<std::unique_ptr<FusedKernel>> kernels_;
};

}  // namespace

absl::StatusOr<OrtEp*> NewProvider(const Host& host,
                                   const OrtSessionOptions* options,
                                   const OrtLogger* logger) {
  OPFORGE_ASSIGN_OR_RETURN(const Claim claim, ReadClaimOption(host, options));
  return new Provider(host, logger, claim);
}

void DeleteProvider(OrtEp* provider) {
  delete static_cast<Provider*>(provider);
}

}  // namespace opforge::ort
