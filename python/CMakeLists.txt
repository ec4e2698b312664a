find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The build tree holds a package that can be imported as it is.
set(package ${CMAKE_CURRENT_BINARY_DIR}/opforge)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
nanobind_add_module(opforge_python STABLE_ABI NOMINSIZE NB_DOMAIN opforge
  NB_SUPPRESS_WARNINGS ${sources})
opforge_set_options(opforge_python)
target_link_libraries(opforge_python PRIVATE opforge::opforge Python::NumPy)
target_compile_definitions(opforge_python PRIVATE
  OPFORGE_VERSION="${PROJECT_VERSION}")
set_target_properties(opforge_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  opforge/*.py opforge/*.pyi opforge/py.typed)
foreach(module IN LISTS modules)
  configure_file(${module} ${module} COPYONLY)
endforeach()

# Each op's signature and documentation, from the registry. Python cannot load a
# module with sanitizers unless their library is preloaded.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_custom_command(TARGET opforge_python POST_BUILD
    COMMAND ${Python_EXECUTABLE} -B -m opforge.ops._stubs ${package}/ops
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} VERBATIM)
endif()

# opforge.onnxruntime looks for the provider beside itself.
if(TARGET opforge_onnxruntime)
  add_dependencies(opforge_python opforge_onnxruntime)
  set_target_properties(opforge_onnxruntime PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${package})
  if(SKBUILD)
    install(TARGETS opforge_onnxruntime DESTINATION opforge COMPONENT python)
  endif()
endif()

if(SKBUILD)
  set_target_properties(opforge_cli PROPERTIES INSTALL_RPATH $ORIGIN/..)
  install(TARGETS opforge opforge_python opforge_cli
    LIBRARY DESTINATION opforge COMPONENT python NAMELINK_SKIP
    RUNTIME DESTINATION opforge/bin COMPONENT python)
  install(DIRECTORY ${package}/ops DESTINATION opforge COMPONENT python
    FILES_MATCHING PATTERN *.pyi)
  install(FILES _opforge_command.py DESTINATION . COMPONENT python)
endif()
