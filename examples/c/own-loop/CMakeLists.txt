cmake_minimum_required(VERSION 3.21)
project(Detector LANGUAGES C)

find_package(Plugwire 0.1 REQUIRED COMPONENTS protocol)

add_executable(detector detector.c)
target_link_libraries(detector PRIVATE Plugwire::protocol)
