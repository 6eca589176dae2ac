cmake_minimum_required(VERSION 3.16)
project(ledger C CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(ledger STATIC each_digit.c ledger.cpp)
add_executable(total main.cpp)
target_link_libraries(total ledger)
