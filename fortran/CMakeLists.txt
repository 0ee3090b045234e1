# The Fortran modules: softlogit, and softlogit_mpi if the MPI library is built.
enable_language(Fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(CMAKE_Fortran_MODULE_DIRECTORY ${modules})
set(SLG_FORTRAN_FLAGS "$<$<Fortran_COMPILER_ID:GNU>:-std=f2008;-Wall;-Wextra>" CACHE INTERNAL "")

# slg_add_module(name library SOURCES ... USES ...)
function(slg_add_module name library)
  cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
  add_library(slg_${name}_module OBJECT ${arg_SOURCES})
  target_compile_options(slg_${name}_module PRIVATE ${SLG_FORTRAN_FLAGS})
  target_link_libraries(slg_${name}_module PRIVATE ${arg_USES})
  slg_add_library(${library} OBJECTS slg_${name}_module USES ${arg_USES})
  foreach(target ${library} ${library}_static)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE Fortran)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${modules}>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/softlogit>)
  endforeach()
endfunction()

slg_add_module(core softlogit_fortran SOURCES softlogit_c.f90 softlogit.f90 USES softlogit)
if(SLG_BUILD_MPI)
  slg_add_module(mpi softlogit_mpi_fortran SOURCES softlogit_mpi.f90
                 USES softlogit_fortran softlogit_mpi)
endif()
install(DIRECTORY ${modules}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/softlogit)
