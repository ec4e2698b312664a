# The headers that are installed, by their place in the repository.
#
# The library hides every symbol by default. A header on this list exports what
# it declares, by putting its declarations between
# `#pragma GCC visibility push(default)` and `#pragma GCC visibility pop`. It
# may include only other headers on this list, Abseil and the standard library.
# tests/python/test_public_surface.py checks both rules.

set(OPFORGE_PUBLIC_HEADERS
  ge/aicpu/bcast.h
  ge/aicpu/cpu_kernel.h
  ge/aicpu/cpu_tensor.h
  ge/aicpu/eigen_tensor.h
  ge/aicpu/kernel_log.h
  ge/aicpu/kernel_util.h
  ge/aicpu/secure_memory.h
  ge/array_ops.h
  ge/error_log.h
  ge/ge_api.h
  ge/ge_ir_build.h
  ge/include/exe_graph/runtime/extended_kernel_context.h
  ge/include/exe_graph/runtime/infer_datatype_context.h
  ge/include/exe_graph/runtime/infer_shape_context.h
  ge/include/exe_graph/runtime/infer_shape_range_context.h
  ge/include/exe_graph/runtime/runtime_types.h
  ge/include/graph/gnode.h
  ge/include/graph/graph.h
  ge/include/graph/infer_func_reg.h
  ge/include/graph/operator.h
  ge/include/graph/operator_factory.h
  ge/include/graph/operator_reg.h
  ge/include/graph/tensor.h
  ge/include/graph/types.h
  ge/include/register/op_def_registry.h
  ge/include/register/op_impl_registry.h
  ge/op_library/infershape_util.h
  ge/op_library/log.h
  ge/op_library/math_util.h
  ge/op_library/platform_info.h
  ge/op_library/shape_util.h
  ge/op_library/type_utils.h
  graph/base/allocator.h
  graph/base/diagnostic.h
  graph/base/hash_table.h
  graph/base/mistake.h
  graph/base/out_of_memory.h
  graph/base/plugin_stamp.h
  graph/base/require_cxx20.h
  graph/base/source_location.h
  graph/base/thread_pool.h
  graph/bind_types.h
  graph/dims/condition.h
  graph/dims/constraints.h
  graph/dims/dim.h
  graph/dims/dim_expr.h
  graph/dims/dim_formula.h
  graph/dims/dim_table.h
  graph/evaluate.h
  graph/evaluation/input_set.h
  graph/evaluation/mistakes.h
  graph/evaluation/named_ports.h
  graph/evaluation/reasoner.h
  graph/infer_context.h
  graph/ir.h
  graph/ir/input_contents.h
  graph/ir/input_sizes.h
  graph/ir/metadata.h
  graph/ir/node.h
  graph/ir/printer.h
  graph/ir/source_file.h
  graph/ir/topological_order.h
  graph/ir/value.h
  graph/kernel.h
  graph/op_spec.h
  graph/registry.h
  graph/row_rule.h
  graph/specs/attr_value.h
  graph/specs/clauses.h
  graph/specs/lint.h
  graph/specs/op.h
  graph/specs/op_domain.h
  graph/specs/port_name.h
  graph/specs/traits.h
  graph/status.h
  graph/tensors/data_type.h
  graph/tensors/dense_tensor.h
  graph/tensors/half.h
  graph/tensors/readable_as.h
  graph/tensors/shape.h
  graph/tensors/type_set.h
  graph/tensors/value_type.h
  graph/verify.h
  parser/files/output_file.h
  parser/model_file.h
  parser/models/model_reader.h
  parser/onnx_hook.h
  parser/spec_file.h
  parser/tensor_file.h
  parser/tensorflow_hook.h
  passes/builtin.h
  passes/indexing_passes.h
  passes/input_choices.h
  passes/input_dims.h
  passes/match.h
  passes/parts.h
  passes/pass.h
  passes/pattern.h
  passes/rewriter.h
  passes/simplify.h
  runtime/buffer_cache.h
  runtime/has_kernel.h
  runtime/plugin.h
  runtime/profile.h
  runtime/session.h
  runtime/worker_pool.h
  shape_infer/costs.h
  shape_infer/run_conditions.h
  shape_infer/shape_inference.h
  testing/include/runtime/opcheck.h
  testing/matchers.h
  testing/node_case.h)

# Every op declaration is public too, with the helpers that declarations
# include. These define nothing in the library, so they need no pragma.
file(GLOB declarations CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ops_proto/*/*_ops.h ops_proto/*/*clauses.h ops_proto/*/type_sets.h)
list(APPEND OPFORGE_PUBLIC_HEADERS ${declarations}
  ops_proto/domains.h
  ops_proto/onnx/equation_parts.h
  ops_proto/tensorflow/domain.h)
