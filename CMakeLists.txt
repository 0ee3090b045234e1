cmake_minimum_required(VERSION 3.21)
project(softlogit VERSION 0.1.0 DESCRIPTION "Logistic and softmax regression" LANGUAGES C)

option(SLG_BUILD_IO "Build softlogit_io: file readers and the model file" ON)
option(SLG_BUILD_CLI "Build the softlogit command (needs SLG_BUILD_IO)" ${PROJECT_IS_TOP_LEVEL})
option(SLG_BUILD_FORTRAN "Build the Fortran module" OFF)
option(SLG_BUILD_MPI "Build softlogit_mpi" OFF)
option(SLG_BUILD_PYTHON "Build the Python extension module (needs SLG_BUILD_IO)" OFF)
option(SLG_BUILD_TESTS "Build the tests" OFF)
option(SLG_BUILD_EXAMPLES "Build the examples" OFF)
option(SLG_BUILD_BENCH "Build the benchmarks" OFF)
option(SLG_WERROR "Treat compiler warnings as errors" OFF)
set(SLG_WIDEST_ISA avx512 CACHE STRING "The last x86-64 kernels to build: baseline, avx2 or avx512")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(src)
if(SLG_BUILD_TESTS)
  enable_testing()
endif()

# A part is built if its switch is on.
foreach(part IN ITEMS IO:src/io MPI:src/mpi CLI:src/cli FORTRAN:fortran PYTHON:python
                      EXAMPLES:examples BENCH:bench TESTS:tests)
  string(REPLACE ":" ";" part ${part})
  list(GET part 0 switch)
  list(GET part 1 folder)
  if(SLG_BUILD_${switch})
    add_subdirectory(${folder})
  endif()
endforeach()

if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
