opforge_add_layer(ge)

# The same library, with the names by which GraphEngine's sources include its
# headers. Names such as types.h and log/log.h are too common to give to everyone.
set(generic_folder ${CMAKE_CURRENT_BINARY_DIR}/bare_names)
add_library(opforge_graphengine INTERFACE)
add_library(opforge::graphengine ALIAS opforge_graphengine)
target_link_libraries(opforge_graphengine INTERFACE opforge)
target_include_directories(opforge_graphengine INTERFACE
  $<BUILD_INTERFACE:${generic_folder}>)

# Makes each further argument a name for the list `headers`.
function(opforge_generic_names headers)
  list(TRANSFORM headers REPLACE "(.+)" "#include <\\1>\n")
  list(JOIN headers "" includes)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${generic_folder}/${name} CONTENT "${includes}")
  endforeach()
endfunction()

foreach(name gnode graph operator operator_factory operator_reg tensor types)
  opforge_generic_names(graph/${name}.h ${name}.h)
endforeach()
opforge_generic_names(ge/ge_api.h ge_api.h ge_api_types.h ge/ge_api_types.h)
opforge_generic_names(ge/ge_ir_build.h ge_ir_build.h)
opforge_generic_names(graph/types.h ge_error_codes.h ge/ge_error_codes.h
  graph/ge_error_codes.h graph/error_codes.h graph/ascend_string.h)

# GraphEngine's collections of ops. Here each has those that are built in.
function(opforge_op_collections families)
  list(TRANSFORM families REPLACE "(.+)" "ops_proto/ge/\\1_ops.h")
  opforge_generic_names("ge/array_ops.h;${families}" ${ARGN})
endfunction()
opforge_op_collections(plumbing array_ops.h elewise_calculation_ops.h)
opforge_op_collections("gather;scatter;segment" selection_ops.h)
opforge_op_collections(scatter matrix_calculation_ops.h)
opforge_op_collections(segment math_ops.h)
opforge_op_collections(ragged
  ragged_array_ops.h ragged_conversion_ops.h ragged_math_ops.h)
opforge_op_collections("gather;plumbing;ragged;scatter;segment"
  all_ops.h ops_proto_legacy.h)
# These have none. Sources include them beside the prototype that they need.
opforge_generic_names(graph/operator_reg.h experiment_ops.h nn_norm.h
  nn_other.h ops_proto_nn.h)

foreach(name infer_datatype_context infer_shape_context infer_shape_range_context)
  opforge_generic_names(exe_graph/runtime/${name}.h runtime/${name}.h)
endforeach()
foreach(name continuous_vector runtime_attrs shape storage_shape tensor)
  opforge_generic_names(exe_graph/runtime/runtime_types.h
    exe_graph/runtime/${name}.h runtime/${name}.h)
endforeach()

opforge_generic_names(ge/op_library/log.h log/log.h op_common/log/log.h)
opforge_generic_names(ge/op_library/type_utils.h graph/utils/type_utils.h)
opforge_generic_names(ge/op_library/platform_info.h
  platform/platform_info.h platform/platform_infos_def.h)
foreach(folder "" op_host/ op_common/op_host/)
  opforge_generic_names(ge/op_library/math_util.h ${folder}util/math_util.h)
  opforge_generic_names(ge/op_library/shape_util.h ${folder}util/shape_util.h
    ${folder}util/const_util.h ${folder}util/opbase_export.h)
  foreach(kind broadcast elewise reduce)
    opforge_generic_names(ge/op_library/infershape_util.h
      ${folder}infershape_${kind}_util.h)
  endforeach()
endforeach()

opforge_generic_names(register/op_def_registry.h
  register/op_def.h register/tilingdata_base.h)
opforge_generic_names(ge/aicpu/cpu_kernel.h cpu_kernel.h cpu_context.h
  cpu_kernel_utils.h)
opforge_generic_names(ge/aicpu/cpu_tensor.h cpu_tensor.h cpu_tensor_shape.h
  cpu_attr_value.h cpu_types.h)
opforge_generic_names(ge/aicpu/kernel_log.h cust_cpu_utils.h)
opforge_generic_names(ge/aicpu/secure_memory.h securec.h)
foreach(folder "" utils/)
  opforge_generic_names(ge/aicpu/bcast.h ${folder}bcast.h)
  opforge_generic_names(ge/aicpu/kernel_log.h ${folder}log.h ${folder}status.h)
  # Kernels count on kernel_util.h to bring Eigen.
  opforge_generic_names(ge/aicpu/eigen_tensor.h ${folder}eigen_tensor.h
    ${folder}kernel_util.h)
endforeach()
