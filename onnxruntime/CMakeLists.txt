# The provider needs ONNX Runtime's C headers, and links none of its libraries.
find_path(OPFORGE_ONNXRUNTIME_HEADERS onnxruntime_ep_c_api.h
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(EXISTS ${OPFORGE_ONNXRUNTIME_HEADERS}/onnxruntime_c_api.h)
  file(STRINGS ${OPFORGE_ONNXRUNTIME_HEADERS}/onnxruntime_c_api.h api_version
    REGEX "^#define ORT_API_VERSION ")
  string(REGEX MATCH "[0-9]+" api_version "${api_version}")
endif()
if(NOT api_version GREATER_EQUAL 24)
  message(STATUS "The provider for ONNX Runtime is left out: "
    "no C headers of ONNX Runtime 1.24 or later were found")
  unset(OPFORGE_ONNXRUNTIME_HEADERS CACHE)  # So that the next run looks again.
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(opforge_onnxruntime MODULE ${sources})
opforge_set_options(opforge_onnxruntime)
target_include_directories(opforge_onnxruntime SYSTEM PRIVATE
  ${OPFORGE_ONNXRUNTIME_HEADERS})
target_link_libraries(opforge_onnxruntime PRIVATE opforge::opforge)
target_compile_definitions(opforge_onnxruntime PRIVATE
  OPFORGE_VERSION="${PROJECT_VERSION}")
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# opforge's registry lives until the process ends, so it is never unloaded.
target_link_options(opforge_onnxruntime PRIVATE
  $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${exports},-z,nodelete>)
set_target_properties(opforge_onnxruntime PROPERTIES LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH $ORIGIN)

if(OPFORGE_INSTALL)
  install(TARGETS opforge_onnxruntime DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
