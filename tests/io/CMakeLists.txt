if(NOT TARGET softlogit_io)
  return()
endif()

add_library(slg_test_files STATIC files.c)
target_link_libraries(slg_test_files PUBLIC softlogit_io_static slg_test_support z)
slg_add_tests(io slg_test_files)

# Fails the library's allocations one by one.
target_link_options(test_io_memory PRIVATE
  "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=vasprintf,--wrap=strndup")

# The same expectations hold with narrower vectors, and with none.
foreach(isa avx2 baseline)
  add_test(NAME io.numbers.${isa} COMMAND test_io_numbers)
  set_tests_properties(io.numbers.${isa} PROPERTIES ENVIRONMENT SOFTLOGIT_ISA=${isa})
endforeach()

add_subdirectory(../fuzz fuzz)
