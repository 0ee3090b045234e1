# Each program is example_NAME. Those that read the iris flowers take the file's path.
foreach(name first_fit textbook building_blocks cross_validation)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE softlogit::softlogit)
  add_test(NAME examples.${name} COMMAND example_${name} ${CMAKE_CURRENT_SOURCE_DIR}/iris.csv)
endforeach()
