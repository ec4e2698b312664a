# Including a header registers its ops. One source file includes each domain's.
set(sources)
file(GLOB domains CONFIGURE_DEPENDS LIST_DIRECTORIES true
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(domain IN LISTS domains)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    ${domain}/*_ops.h)
  if(headers)
    list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
    list(JOIN headers "" includes)
    file(CONFIGURE OUTPUT ${domain}_ops.cc CONTENT "${includes}")
    list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${domain}_ops.cc)
  endif()
endforeach()
opforge_add_layer(ops_proto ${sources})
