# The extension module. It keeps to Python's stable ABI, so one build serves 3.11 and all later.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(softlogit_python MODULE ${sources})
target_link_libraries(softlogit_python PRIVATE softlogit_io Python::Module)
target_compile_definitions(softlogit_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
set_target_properties(softlogit_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so)

if(SKBUILD) # the libraries go inside the package, where each finds the others
  set(targets softlogit softlogit_io softlogit_python)
  set_target_properties(${targets} PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${targets} LIBRARY DESTINATION softlogit)
endif()
