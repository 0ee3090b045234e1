# The wheel: both shared libraries go inside the package, where each finds the other.
set_target_properties(softlogit softlogit_io PROPERTIES INSTALL_RPATH "$ORIGIN"
                                                        INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS softlogit softlogit_io LIBRARY DESTINATION softlogit)
