find_library(SLG_CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(slg_test_support STATIC ${support})
target_include_directories(slg_test_support PUBLIC .)
target_compile_definitions(slg_test_support PUBLIC SLG_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(slg_test_support PUBLIC -Wno-unused-parameter) # the `state` of cmocka
target_link_libraries(slg_test_support PUBLIC softlogit_static slg_internal ${SLG_CMOCKA_LIBRARY} m)

# slg_add_tests(folder libraries...): each test_NAME.c there is a cmocka program, folder.NAME.
function(slg_add_tests folder)
  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/test_*.c)
  foreach(source IN LISTS tests)
    string(REGEX REPLACE ".*/test_(.+)\\.c" "\\1" name ${source})
    add_executable(test_${folder}_${name} ${source})
    target_link_libraries(test_${folder}_${name} PRIVATE ${ARGN} slg_test_support)
    add_test(NAME ${folder}.${name} COMMAND test_${folder}_${name})
  endforeach()
endfunction()

foreach(folder kernels objective solvers model)
  slg_add_tests(${folder})
endforeach()
target_link_options(test_model_allocation PRIVATE "LINKER:--wrap=malloc,--wrap=calloc")

# The tests of the optional parts bring their own rules.
foreach(folder io mpi fortran host)
  add_subdirectory(${folder})
endforeach()
