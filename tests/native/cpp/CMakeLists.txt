# A project that builds on the installed C++ library, with no Python.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)

find_package(lesionkit 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE lesionkit::lesionkit)
