# How every target of the project is compiled.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wvla;-fno-math-errno>")
# `omp simd` is a hint, but clang warns wherever it cannot take it.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-pass-failed>)
if(SLG_WERROR)
  add_compile_options(-Werror)
endif()

# slg_add_library(name OBJECTS targets... PRIVATE libraries... [USES our libraries...])
# Makes the shared library `name` and the static `name_static` from the same object libraries.
function(slg_add_library name)
  cmake_parse_arguments(arg "" "" "OBJECTS;PRIVATE;USES" ${ARGN})
  list(TRANSFORM arg_OBJECTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  add_library(${name} SHARED ${arg_OBJECTS})
  add_library(${name}_static STATIC ${arg_OBJECTS})
  foreach(suffix "" _static)
    set(target ${name}${suffix})
    list(TRANSFORM arg_USES APPEND "${suffix}" OUTPUT_VARIABLE uses)
    add_library(softlogit::${target} ALIAS ${target})
    target_link_libraries(${target} PUBLIC ${uses} PRIVATE ${arg_PRIVATE})
    target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
  endforeach()
  if(NOT SKBUILD) # a wheel cannot hold symbolic links
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
  endif()
  set_property(GLOBAL APPEND PROPERTY SLG_LIBRARIES ${name} ${name}_static)
endfunction()
