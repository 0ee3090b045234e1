# A user's project, which check_install.sh copies out of the checkout. LANGUAGE is its only language.
# It builds SOURCE against softlogit::LIBRARY, shared and static, which it gets by WAY.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES ${LANGUAGE})

if(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${CHECKOUT} softlogit)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(softlogit SOURCE_DIR ${CHECKOUT})
  FetchContent_MakeAvailable(softlogit)
else()
  find_package(softlogit 0.1 REQUIRED COMPONENTS ${COMPONENTS})
endif()

foreach(suffix "" _static)
  add_executable(job${suffix} ${SOURCE})
  target_link_libraries(job${suffix} PRIVATE softlogit::${LIBRARY}${suffix})
endforeach()
