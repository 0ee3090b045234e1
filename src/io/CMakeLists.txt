# softlogit_io. Its one C++ file wraps fast_float, and needs no C++ library at run time.
enable_language(CXX)

find_package(ZLIB REQUIRED)
find_library(SLG_JANSSON_LIBRARY jansson REQUIRED)
find_library(SLG_UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(SLG_JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_path(SLG_UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_path(SLG_FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(slg_io_objects OBJECT ${sources})
target_link_libraries(slg_io_objects PRIVATE slg_internal)
target_include_directories(slg_io_objects SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS}
  ${SLG_JANSSON_INCLUDE_DIR} ${SLG_UTF8PROC_INCLUDE_DIR} ${SLG_FAST_FLOAT_INCLUDE_DIR})
target_compile_options(slg_io_objects PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>"
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=function>)

# Lets the compiler vectorise a loop that skips NaN.
set_source_files_properties(tally.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

slg_add_library(softlogit_io OBJECTS slg_io_objects USES softlogit
  PRIVATE ${SLG_JANSSON_LIBRARY} ${SLG_UTF8PROC_LIBRARY} ${ZLIB_LIBRARIES} ${SLG_CORE_LIBRARIES})

# The shared core hides these services, so the shared library has its own copy of them.
add_library(slg_io_services OBJECT ../core/arena.c ../core/blas.c ../core/ledger.c
  ../core/memory.c ../core/parallel.c ../core/ranks.c)
target_link_libraries(slg_io_services PRIVATE slg_internal)
target_sources(softlogit_io PRIVATE $<TARGET_OBJECTS:slg_io_services>)
