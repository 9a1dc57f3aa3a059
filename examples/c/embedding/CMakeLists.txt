cmake_minimum_required(VERSION 3.21)
project(Embedding LANGUAGES C)

find_package(Plugwire 0.1 REQUIRED COMPONENTS loop)

foreach(role IN ITEMS host plugin)
  add_executable(${role} ${role}.c)
  target_link_libraries(${role} PRIVATE Plugwire::loop)
endforeach()
