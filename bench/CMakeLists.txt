find_package(benchmark REQUIRED)

# One program for each source file.
file(GLOB sources CONFIGURE_DEPENDS *_benchmark.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  opforge_set_options(${name})
  target_link_libraries(${name} PRIVATE opforge::opforge benchmark::benchmark_main)
endforeach()
