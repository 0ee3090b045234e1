add_library(slg_bench_machine STATIC machine.c)
target_compile_options(slg_bench_machine PRIVATE -march=native)
target_link_libraries(slg_bench_machine PUBLIC softlogit_static slg_internal m)

# Each other source here is a program, bench_NAME.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS programs)
  get_filename_component(name ${source} NAME_WE)
  if(name STREQUAL "machine" OR (name MATCHES "^(read|mpi)$" AND NOT SLG_BUILD_IO)
     OR (name MATCHES "mpi" AND NOT TARGET softlogit_mpi_static))
    continue()
  endif()
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE $<TARGET_NAME_IF_EXISTS:softlogit_io_static>
                        $<TARGET_NAME_IF_EXISTS:softlogit_mpi_static> slg_bench_machine)
endforeach()
target_link_options(bench_scaling PRIVATE LINKER:--wrap=slg_parallel,--wrap=slg_sum_chunks)
