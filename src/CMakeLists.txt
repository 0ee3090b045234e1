# The core library. slg_internal is what its sources, and tests of them, compile against.
add_library(slg_internal INTERFACE)
target_include_directories(slg_internal INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_include_directories(slg_internal SYSTEM INTERFACE ${SLG_CBLAS_INCLUDE_DIR}
                           ${SLG_LAPACKE_INCLUDE_DIR} ${SLG_SLEEF_INCLUDE_DIR})
target_compile_definitions(slg_internal INTERFACE SLG_VERSION="${PROJECT_VERSION}"
                           $<$<BOOL:${SLG_OPENBLAS}>:SLG_OPENBLAS>)
target_link_libraries(slg_internal INTERFACE OpenMP::OpenMP_C)

file(GLOB sources CONFIGURE_DEPENDS core/*.c data/*.c objective/*.c solvers/*.c model/*.c)
add_library(slg_objects OBJECT ${sources})
target_link_libraries(slg_objects PRIVATE slg_internal)

slg_add_library(softlogit OBJECTS slg_objects PRIVATE ${SLG_CORE_LIBRARIES})
