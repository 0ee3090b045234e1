# What the core library links: BLAS, LAPACKE, OpenMP and SLEEF, as SLG_CORE_LIBRARIES.
include(CheckFunctionExists)
include(CMakePushCheckState)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

find_library(SLG_CBLAS_LIBRARY openblas REQUIRED DOC "A library that provides CBLAS")
find_path(SLG_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas REQUIRED)
find_path(SLG_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
find_library(SLG_SLEEF_LIBRARY sleef REQUIRED)
find_path(SLG_SLEEF_INCLUDE_DIR sleef.h REQUIRED)

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES ${SLG_CBLAS_LIBRARY})
check_function_exists(openblas_get_parallel SLG_OPENBLAS)
check_function_exists(LAPACKE_dpotrf_work SLG_BLAS_HAS_LAPACKE)
cmake_pop_check_state()

set(SLG_CORE_LIBRARIES ${SLG_CBLAS_LIBRARY} ${SLG_SLEEF_LIBRARY} OpenMP::OpenMP_C Threads::Threads m)
if(NOT SLG_BLAS_HAS_LAPACKE) # Debian packages it apart; conda-forge's OpenBLAS contains it
  find_library(SLG_LAPACKE_LIBRARY lapacke REQUIRED)
  list(PREPEND SLG_CORE_LIBRARIES ${SLG_LAPACKE_LIBRARY})
endif()
