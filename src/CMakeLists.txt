# The core library. slg_internal is what its sources, and tests of them, compile against.
add_library(slg_internal INTERFACE)
target_include_directories(slg_internal INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_include_directories(slg_internal SYSTEM INTERFACE ${SLG_CBLAS_INCLUDE_DIR}
                           ${SLG_LAPACKE_INCLUDE_DIR} ${SLG_SLEEF_INCLUDE_DIR})
target_compile_definitions(slg_internal INTERFACE SLG_VERSION="${PROJECT_VERSION}"
                           $<$<BOOL:${SLG_OPENBLAS}>:SLG_OPENBLAS>)
target_link_libraries(slg_internal INTERFACE OpenMP::OpenMP_C)

# The place of the widest instruction set that has kernels, as in slg_isa.
set(sets baseline avx2 avx512)
list(FIND sets "${SLG_WIDEST_ISA}" widest)
if(widest LESS 0)
  message(FATAL_ERROR "SLG_WIDEST_ISA is '${SLG_WIDEST_ISA}', not baseline, avx2 or avx512")
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  set(widest 0)
endif()
set(SLG_WIDEST ${widest} PARENT_SCOPE)
target_compile_definitions(slg_internal INTERFACE SLG_WIDEST=${widest})

file(GLOB sources CONFIGURE_DEPENDS core/*.c data/*.c objective/*.c solvers/*.c model/*.c)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
set(dispatch ${CMAKE_CURRENT_SOURCE_DIR}/kernels/isa.c ${CMAKE_CURRENT_SOURCE_DIR}/kernels/choice.c)
list(REMOVE_ITEM kernels ${dispatch})
set(kernels_64 ${kernels})
set(kernels_32 ${kernels})
list(FILTER kernels_32 EXCLUDE REGEX "/(column|link|row_softmax|triangle|[a-z]+_steps)\\.c$")

# Packing the fields of a struct into vectors makes their next reader wait for the stores to retire.
set_source_files_properties(kernels/product.c kernels/narrow.c kernels/sparse.c objective/tiles.c data/data.c
                            PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

# Under a sanitizer the tests spend their time in the products, and clang spends its in unrolling.
# gcc would spend minutes there on the checks of pointers, which are left to clang.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  set_property(SOURCE kernels/product.c kernels/narrow.c APPEND PROPERTY COMPILE_OPTIONS -O2
               $<$<C_COMPILER_ID:GNU>:-fno-sanitize=null,alignment,pointer-overflow,object-size>)
  target_compile_definitions(slg_internal INTERFACE SLG_SANITIZED
                             $<$<C_COMPILER_ID:Clang>:FOR_UNROLLED=for>)
endif()

add_library(slg_objects OBJECT ${sources} ${dispatch})
target_link_libraries(slg_objects PRIVATE slg_internal)
set(objects slg_objects)

# Kernels alone are compiled more than once. The remaining arguments are the set's compiler flags.
macro(slg_add_kernels isa bytes)
  foreach(bits 64 32)
    set(variant slg_kernels_f${bits}_${isa})
    add_library(${variant} OBJECT ${kernels_${bits}})
    target_link_libraries(${variant} PRIVATE slg_internal)
    target_compile_definitions(${variant} PRIVATE SLG_BITS=${bits} SLG_VEC_BYTES=${bytes}
                                                  SLG_VARIANT=f${bits}_${isa})
    target_compile_options(${variant} PRIVATE -ffp-contract=fast ${ARGN})
    list(APPEND objects ${variant})
  endforeach()
endmacro()

slg_add_kernels(baseline 16)
if(widest GREATER 0)
  slg_add_kernels(avx2 32 -mavx2 -mfma)
endif()
if(widest GREATER 1)
  slg_add_kernels(avx512 64 -mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
endif()

slg_add_library(softlogit OBJECTS ${objects} PRIVATE ${SLG_CORE_LIBRARIES})
