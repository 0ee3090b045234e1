# softlogit_mpi, and the command softlogit-mpi.
find_package(MPI REQUIRED COMPONENTS C)

add_library(slg_mpi_objects OBJECT communicator.c)
target_link_libraries(slg_mpi_objects PRIVATE slg_internal MPI::MPI_C)
slg_add_library(softlogit_mpi OBJECTS slg_mpi_objects USES softlogit PRIVATE OpenMP::OpenMP_C)
foreach(target softlogit_mpi softlogit_mpi_static)
  # By path, since it works with this MPI alone, and a user's project may not have C enabled.
  target_link_libraries(${target} PUBLIC ${MPI_C_LIBRARIES})
  target_include_directories(${target} SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
  # Otherwise a C++ program that includes mpi.h needs MPI's abandoned C++ library.
  target_compile_definitions(${target} INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endforeach()

if(SLG_BUILD_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/src/cli)
  add_executable(softlogit-mpi main.c)
  target_link_libraries(softlogit-mpi PRIVATE slg_cli softlogit_mpi_static)
  install(TARGETS softlogit-mpi)
endif()
