# The fuzz targets are always compiled, and linked in the build that `run` makes.
option(SLG_BUILD_FUZZERS "Link the libFuzzer targets (needs clang)" OFF)

add_library(slg_fuzz_support OBJECT exercise.c)
target_link_libraries(slg_fuzz_support PUBLIC softlogit_io_static)

foreach(name csv libsvm npy model options)
  if(SLG_BUILD_FUZZERS)
    add_executable(fuzz_${name} ${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE slg_fuzz_support)
endforeach()
