# A user's project, which scripts/test-packaging builds in each way that one can
# get opforge.
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES CXX)

if(OPFORGE_SOURCE)
  add_subdirectory(${OPFORGE_SOURCE} opforge EXCLUDE_FROM_ALL)
elseif(OPFORGE_URL)
  include(FetchContent)
  FetchContent_Declare(opforge GIT_REPOSITORY ${OPFORGE_URL} GIT_TAG ${OPFORGE_TAG})
  FetchContent_MakeAvailable(opforge)
else()
  find_package(opforge 0.2 REQUIRED)
endif()

add_executable(host host.cc)
target_link_libraries(host PRIVATE opforge::opforge)
set_target_properties(host PROPERTIES ENABLE_EXPORTS ON)

add_library(plugin MODULE plugin.cc)
target_link_libraries(plugin PRIVATE opforge::plugin)

if(WITH_LIBONNX)
  find_package(Protobuf REQUIRED)
  target_compile_definitions(host PRIVATE WITH_LIBONNX ONNX_ML=1 ONNX_NAMESPACE=onnx)
  target_link_libraries(host PRIVATE -lonnx -lonnx_proto protobuf::libprotobuf)
endif()
