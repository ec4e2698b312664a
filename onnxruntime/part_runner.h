#ifndef OPFORGE_ONNXRUNTIME_PART_RUNNER_H_
#define OPFORGE_ONNXRUNTIME_PART_RUNNER_H_

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/ir.h"
#include "onnxruntime/host.h"
#include "runtime/session.h"

namespace opforge::ort {

// Runs one part in the place of the fused node that ONNX Runtime makes of it.
//
// The part's inputs are declared with what the model says of them, which makes
// for the best fusion. But ONNX Runtime does not hold a caller to all of that:
// two axes of one name may differ in size. Inputs that the part's Session
// refuses therefore go to another, which takes less for granted.
class PartRunner {
 public:
  // The constants of `graph` need to be good only during this call.
  static absl::StatusOr<std::unique_ptr<PartRunner>> Create(
      const Host& host, std::unique_ptr<Graph> graph, SessionOptions options);

  // Finds the part's inputs and outputs among the node's, by their names.
  absl::Status Bind(const OrtNode* fused_node);

  // It may be called from many threads at once.
  absl::Status Run(OrtKernelContext* context, ThreadPool& threads);

 private:
  // What a Session takes for granted of the inputs, from most to least.
  enum Trust {
    kAllFacts,
    // Ranks, fixed sizes, and that axes which were equal in the first run to
    // get this far stay so.
    kSeenEqualities,
    kRanksAndNumbers,
    kElementTypes,
    kNumTrusts,
  };

  struct LazySession {
    std::once_flag made;
    absl::StatusOr<std::unique_ptr<Session>> session;
  };

  PartRunner(const Host& host, std::unique_ptr<Graph> graph,
             SessionOptions options);
  absl::StatusOr<const Session*> SessionFor(Trust trust,
                                            absl::Span<const Tensor> inputs);
  absl::StatusOr<std::unique_ptr<Session>> MakeSession(
      Trust trust, absl::Span<const Tensor> inputs) const;
  static void ForgetFacts(Graph& graph, Trust trust,
                          absl::Span<const Tensor> inputs);
  absl::StatusOr<Tensor> AllocateOutput(OrtKernelContext* context, int index,
                                        DataType dtype,
                                        absl::Span<const int64_t> dims) const;

  const Host& host_;
  std::unique_ptr<Graph> graph_;
  SessionOptions options_;
  std::array<LazySession, kNumTrusts> sessions_;
  // The fused node's position for each input and each output of the graph.
  std::vector<size_t> input_positions_;
  std::vector<size_t> output_positions_;
};

}  // namespace opforge::ort

#endif  // OPFORGE_ONNXRUNTIME_PART_RUNNER_H_
