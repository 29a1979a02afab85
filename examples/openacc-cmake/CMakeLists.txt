# An ordinary OpenACC project, which knows nothing of Skerry. docs/openacc-guide.md checks it.
cmake_minimum_required(VERSION 3.21)
project(heat C CXX)

option(HEAT_FAULT "Lose the result on the device, which only a GPU would notice" OFF)

find_package(OpenACC REQUIRED)

add_library(heat heat.c)
target_include_directories(heat PUBLIC .)
target_link_libraries(heat PUBLIC OpenACC::OpenACC_C)
if(HEAT_FAULT)
  target_compile_definitions(heat PRIVATE HEAT_FAULT)
endif()

enable_testing()
add_executable(test_spread test_spread.c)
add_executable(test_total test_total.cpp)
foreach(test IN ITEMS test_spread test_total)
  target_link_libraries(${test} PRIVATE heat)
  add_test(NAME ${test} COMMAND ${test})
endforeach()
