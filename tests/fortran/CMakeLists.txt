if(NOT SLG_BUILD_FORTRAN)
  return()
endif()
enable_language(Fortran)

add_executable(test_fortran_module test_module.f90)
target_compile_options(test_fortran_module PRIVATE ${SLG_FORTRAN_FLAGS}
                       $<$<Fortran_COMPILER_ID:GNU>:-ffpe-trap=invalid,zero,overflow>)
target_link_libraries(test_fortran_module PRIVATE softlogit_fortran)
add_test(NAME fortran.module COMMAND test_fortran_module)
