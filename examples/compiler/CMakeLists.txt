# A project of its own, which docs/tutorial.md walks through.
cmake_minimum_required(VERSION 3.22)
project(minicc LANGUAGES CXX)

find_package(opforge 0.2 REQUIRED)
find_package(Eigen3 3.3 REQUIRED NO_MODULE)

# An object library: from a static one, the linker would drop the registrations.
add_library(acme_ops OBJECT sum_relu.cc eigen_matmul.cc)
set_target_properties(acme_ops PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(acme_ops PUBLIC opforge::plugin PRIVATE Eigen3::Eigen)

add_executable(minicc main.cc fuse.cc)
target_link_libraries(minicc PRIVATE acme_ops opforge::opforge)

add_library(acme_plugin MODULE)
target_link_libraries(acme_plugin PRIVATE acme_ops)

find_package(GTest REQUIRED)
add_executable(acme_test acme_test.cc)
target_link_libraries(acme_test PRIVATE acme_ops opforge::testing GTest::gmock_main)
