# The fuzz targets are always compiled, and linked in the build that `run` makes.
option(SLG_BUILD_FUZZERS "Link the libFuzzer targets (needs clang)" OFF)

# They fit nothing, and the kernels and solvers would take minutes to instrument. So they are linked
# with the part of the core that the file library calls.
if(SLG_BUILD_FUZZERS)
  set(src ${PROJECT_SOURCE_DIR}/src)
  file(GLOB core ${src}/core/*.c ${src}/data/data.c ${src}/kernels/isa.c ${src}/model/info.c
       ${src}/model/model.c ${src}/model/option*.c)
  get_property(objects GLOBAL PROPERTY SLG_IO_OBJECTS)
  list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  add_library(slg_fuzz_subject STATIC ${core} ${objects})
  set_target_properties(slg_fuzz_subject PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(slg_fuzz_subject PRIVATE slg_internal ${SLG_JANSSON_LIBRARY}
                        ${SLG_UTF8PROC_LIBRARY} z ${SLG_CORE_LIBRARIES})
endif()

add_library(slg_fuzz_support OBJECT exercise.c)
target_link_libraries(slg_fuzz_support PUBLIC slg_internal)

foreach(name csv libsvm npy model options)
  if(SLG_BUILD_FUZZERS)
    add_executable(fuzz_${name} ${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${name} PRIVATE slg_fuzz_subject)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE slg_fuzz_support)
endforeach()
