if(NOT SLG_BUILD_MPI)
  return()
endif()

# Four ranks on this machine, which talk through shared memory. A failed assertion aborts them all.
function(slg_add_mpi_test name source)
  add_executable(test_mpi_${name} ${source})
  target_link_libraries(test_mpi_${name} PRIVATE ${ARGN})
  add_test(NAME mpi.${name}
           COMMAND ${MPIEXEC_EXECUTABLE} --allow-run-as-root --host localhost --oversubscribe
                   --mca pml ob1 --mca btl self,vader --bind-to none -np 4 $<TARGET_FILE:test_mpi_${name}>)
  set_tests_properties(mpi.${name} PROPERTIES ENVIRONMENT CMOCKA_TEST_ABORT=1 TIMEOUT 300)
endfunction()

slg_add_mpi_test(communicator test_communicator.c slg_test_rows softlogit_mpi_static)

if(SLG_BUILD_FORTRAN)
  enable_language(Fortran)
  find_package(MPI REQUIRED COMPONENTS Fortran)
  slg_add_mpi_test(fortran test_module.f90 softlogit_mpi_fortran MPI::MPI_Fortran)
  target_compile_options(test_mpi_fortran PRIVATE ${SLG_FORTRAN_FLAGS})
endif()
