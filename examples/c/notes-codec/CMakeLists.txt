cmake_minimum_required(VERSION 3.21)
project(Notes LANGUAGES C)

find_package(Plugwire 0.1 REQUIRED)

plugwire_generate(note_codec note.json note)
add_executable(shout shout.c)
target_link_libraries(shout PRIVATE note_codec)
