# find_package(softlogit [COMPONENTS io mpi fortran mpi_fortran]) gives softlogit::softlogit and
# softlogit::softlogit_<component>, each also with the suffix _static.
include("${CMAKE_CURRENT_LIST_DIR}/softlogit-targets.cmake")

foreach(_slg_part IN LISTS softlogit_FIND_COMPONENTS)
  set(softlogit_${_slg_part}_FOUND FALSE)
  if(TARGET softlogit::softlogit_${_slg_part})
    set(softlogit_${_slg_part}_FOUND TRUE)
  elseif(softlogit_FIND_REQUIRED_${_slg_part})
    set(softlogit_FOUND FALSE)
    set(softlogit_NOT_FOUND_MESSAGE "This softlogit was built without '${_slg_part}'.")
  endif()
endforeach()
