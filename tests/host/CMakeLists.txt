add_library(slg_test_rows STATIC allocator.c calls.c rows.c team.c)
target_link_libraries(slg_test_rows PUBLIC slg_test_support)

function(slg_add_host_test name)
  add_executable(test_host_${name} test_${name}.c)
  target_link_libraries(test_host_${name} PRIVATE slg_test_rows ${ARGN})
  add_test(NAME host.${name} COMMAND test_host_${name})
endfunction()

set(failing_allocator "LINKER:--wrap=malloc,--wrap=calloc,--wrap=strdup,--wrap=free")
slg_add_host_test(fitter)
slg_add_host_test(guest)
slg_add_host_test(huge)
slg_add_host_test(memory)
slg_add_host_test(ranks)
slg_add_host_test(threads)
target_link_options(test_host_memory PRIVATE ${failing_allocator})
target_link_options(test_host_ranks PRIVATE ${failing_allocator})

# Debian keeps its three builds of OpenBLAS side by side.
foreach(threading IN ITEMS openmp serial)
  set(folder /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-${threading})
  if(SLG_OPENBLAS AND EXISTS ${folder}/libopenblas.so.0)
    add_test(NAME host.guest.${threading} COMMAND test_host_guest ${threading})
    set_tests_properties(host.guest.${threading} PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${folder})
  endif()
endforeach()

if(TARGET softlogit_io)
  slg_add_host_test(files softlogit_io_static)
  set_tests_properties(host.files PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})
  if(NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/de_DE) # from the sources in Debian's package locales
    execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${CMAKE_CURRENT_BINARY_DIR}/de_DE
                    OUTPUT_QUIET ERROR_QUIET)
  endif()
endif()
