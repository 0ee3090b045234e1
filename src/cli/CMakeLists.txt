# The softlogit command. All but main() is the library slg_cli, which softlogit-mpi shares.
file(GLOB sources CONFIGURE_DEPENDS cli.c commands/*.c output/*.c plot/*.c usage/*.c)
add_library(slg_cli STATIC ${sources})
target_include_directories(slg_cli PUBLIC .)
target_include_directories(slg_cli SYSTEM PRIVATE ${SLG_JANSSON_INCLUDE_DIR}
                                                  ${SLG_UTF8PROC_INCLUDE_DIR})
target_compile_definitions(slg_cli PRIVATE SLG_VERSION="${PROJECT_VERSION}")
# Linked statically, the command starts sooner and runs wherever it is copied.
target_link_libraries(slg_cli PUBLIC softlogit_io_static
                      PRIVATE ${SLG_JANSSON_LIBRARY} ${SLG_UTF8PROC_LIBRARY} OpenMP::OpenMP_C
                              Threads::Threads m)

add_executable(softlogit_command main.c)
set_target_properties(softlogit_command PROPERTIES OUTPUT_NAME softlogit)
target_link_libraries(softlogit_command PRIVATE slg_cli)
install(TARGETS softlogit_command)

if(NOT CMAKE_CROSSCOMPILING) # the command writes its own man page and completion
  set(share ${PROJECT_BINARY_DIR}/share)
  add_custom_command(TARGET softlogit_command POST_BUILD
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${share}
                     COMMAND softlogit_command help man > ${share}/softlogit.1
                     COMMAND softlogit_command help completion > ${share}/softlogit.bash
                     BYPRODUCTS ${share}/softlogit.1 ${share}/softlogit.bash)
  install(FILES ${share}/softlogit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${share}/softlogit.bash RENAME softlogit
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
