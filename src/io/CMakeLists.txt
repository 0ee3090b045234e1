# softlogit_io. Its one C++ file wraps fast_float, and needs no C++ library at run time.
enable_language(CXX)

find_package(ZLIB REQUIRED)
find_library(SLG_JANSSON_LIBRARY jansson REQUIRED)
find_library(SLG_UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(SLG_JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_path(SLG_UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_path(SLG_FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp kernels/choice.c)
add_library(slg_io_objects OBJECT ${sources})
target_link_libraries(slg_io_objects PRIVATE slg_internal)
target_include_directories(slg_io_objects SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS}
  ${SLG_JANSSON_INCLUDE_DIR} ${SLG_UTF8PROC_INCLUDE_DIR} ${SLG_FAST_FLOAT_INCLUDE_DIR})
target_compile_options(slg_io_objects PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>"
  $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-sanitize=function>)

# The remaining arguments are the set's compiler flags. A loop that skips NaN is vectorised only
# without traps.
set(objects slg_io_objects)
macro(slg_add_text_kernels isa bytes)
  add_library(slg_text_${isa} OBJECT kernels/loops.c $<$<NOT:$<EQUAL:${bytes},16>>:kernels/window.c>)
  target_link_libraries(slg_text_${isa} PRIVATE slg_internal)
  target_compile_definitions(slg_text_${isa} PRIVATE SLG_TEXT_ISA=${isa} SLG_VEC_BYTES=${bytes})
  target_compile_options(slg_text_${isa} PRIVATE -fno-trapping-math -ffp-contract=off ${ARGN})
  list(APPEND objects slg_text_${isa})
endmacro()

slg_add_text_kernels(baseline 16)
if(SLG_WIDEST GREATER 0)
  slg_add_text_kernels(avx2 32 -mavx2 -mfma -mbmi)
endif()
if(SLG_WIDEST GREATER 1)
  slg_add_text_kernels(avx512 64 -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi2 -mfma -mbmi
                       -mprefer-vector-width=512)
endif()

set_property(GLOBAL PROPERTY SLG_IO_OBJECTS ${objects}) # for the fuzz targets
slg_add_library(softlogit_io OBJECTS ${objects} USES softlogit
  PRIVATE ${SLG_JANSSON_LIBRARY} ${SLG_UTF8PROC_LIBRARY} ${ZLIB_LIBRARIES} ${SLG_CORE_LIBRARIES})

# The shared core hides these services, so the shared library has its own copy of them.
add_library(slg_io_services OBJECT ../core/arena.c ../core/blas.c ../core/ledger.c
  ../core/memory.c ../core/parallel.c ../core/ranks.c ../kernels/isa.c)
target_link_libraries(slg_io_services PRIVATE slg_internal)
target_sources(softlogit_io PRIVATE $<TARGET_OBJECTS:slg_io_services>)
