# Joins the object libraries of the source folders into one library, and says
# how that is installed.

include(CMakePackageConfigHelpers)

get_property(layers GLOBAL PROPERTY OPFORGE_LAYERS)
list(TRANSFORM layers PREPEND opforge_ OUTPUT_VARIABLE layer_targets)

if(OPFORGE_BUILD_STATIC)
  # A linker takes from an archive only the members that something refers to,
  # and nothing refers to the code that registers an op. So all the objects are
  # first merged into one, which becomes the archive's only member.
  list(TRANSFORM layer_targets REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>"
    OUTPUT_VARIABLE objects)
  add_custom_command(OUTPUT all_layers.o
    COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -o all_layers.o ${objects}
    DEPENDS ${layer_targets} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(opforge PRIVATE ${PROJECT_BINARY_DIR}/all_layers.o)
  set_target_properties(opforge PROPERTIES LINKER_LANGUAGE CXX)
  foreach(layer IN LISTS layer_targets)
    target_link_libraries(opforge INTERFACE $<BUILD_INTERFACE:${layer}>)
    get_target_property(libraries ${layer} LINK_LIBRARIES)
    list(TRANSFORM libraries REPLACE "(.+)" "$<INSTALL_INTERFACE:$<LINK_ONLY:\\1>>")
    target_link_libraries(opforge INTERFACE ${libraries})
  endforeach()
else()
  foreach(layer IN LISTS layer_targets)
    target_link_libraries(opforge PRIVATE $<BUILD_INTERFACE:${layer}>)
  endforeach()
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(opforge PRIVATE
    $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions,--no-undefined>
    $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${exports}>)
  set_target_properties(opforge PROPERTIES LINK_DEPENDS ${exports}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# The target that a plugin links. A plugin must register into its host's
# registry, so in a static build it gets the headers and no copy of the library.
add_library(opforge_plugin INTERFACE)
add_library(opforge::plugin ALIAS opforge_plugin)
target_link_libraries(opforge_plugin INTERFACE opforge_headers)
if(OPFORGE_BUILD_STATIC)
  target_include_directories(opforge_plugin INTERFACE
    $<TARGET_PROPERTY:opforge,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  target_link_libraries(opforge_plugin INTERFACE opforge)
endif()

if(NOT OPFORGE_INSTALL)
  return()
endif()

set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/opforge)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/opforge)

foreach(name headers graphengine plugin)
  set_target_properties(opforge_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS opforge_${name} EXPORT opforge)
endforeach()
install(TARGETS opforge opforge_matchers EXPORT opforge)
install(TARGETS opforge_cli)
if(NOT SKBUILD)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET opforge_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
endif()

# A wheel holds the headers too, for plugins.
if(SKBUILD)
  set(include_dir opforge/include)
  set(header_component COMPONENT python)
endif()
include(cmake/PublicHeaders.cmake)
foreach(header IN LISTS OPFORGE_PUBLIC_HEADERS)
  # Users include ge/include/graph/graph.h as graph/graph.h.
  string(REGEX REPLACE "^[a-z]+/include/" "" include_path ${header})
  cmake_path(GET include_path PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${include_dir}/${folder} ${header_component})
endforeach()

install(DIRECTORY ${PROJECT_BINARY_DIR}/ge/bare_names DESTINATION ${include_dir}/ge
  ${header_component})
target_include_directories(opforge_graphengine INTERFACE
  $<INSTALL_INTERFACE:${include_dir}/ge/bare_names>)

configure_package_config_file(cmake/opforgeConfig.cmake.in opforgeConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(opforgeConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/FindSleef.cmake ${PROJECT_BINARY_DIR}/opforgeConfig.cmake
  ${PROJECT_BINARY_DIR}/opforgeConfigVersion.cmake DESTINATION ${package_dir})
install(EXPORT opforge NAMESPACE opforge:: FILE opforgeTargets.cmake
  DESTINATION ${package_dir})

# The pkg-config file finds everything from its own place, so that an installed
# folder may be moved.
set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_include ${pc_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_target_property(pc_requires opforge_headers INTERFACE_LINK_LIBRARIES)
if(OPFORGE_BUILD_STATIC)
  # The program also links what the library uses privately.
  foreach(layer IN LISTS layer_targets)
    get_target_property(libraries ${layer} LINK_LIBRARIES)
    list(APPEND pc_requires ${libraries})
  endforeach()
endif()
# From the names of CMake targets to those of pkg-config packages.
list(TRANSFORM pc_requires REPLACE "^absl::" absl_)
list(TRANSFORM pc_requires REPLACE "^hwy::hwy$" libhwy)
list(TRANSFORM pc_requires REPLACE "^Sleef::Sleef$" sleef)
list(TRANSFORM pc_requires REPLACE "^TBB::tbb$" tbb)
list(TRANSFORM pc_requires REPLACE "^protobuf::libprotobuf$" protobuf)
list(FILTER pc_requires INCLUDE REGEX "^(absl_.*|libhwy|sleef|tbb|protobuf)$")
list(JOIN pc_requires " " pc_requires)
configure_file(cmake/opforge.pc.in opforge.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/opforge.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
