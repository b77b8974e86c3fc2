cmake_minimum_required(VERSION 3.20)
project(texelstore_examples C)
find_package(texelstore 0.1 REQUIRED)

add_executable(first first.c)
target_link_libraries(first PRIVATE texelstore::texelstore)
texelstore_generate(TARGET first HEADER particle.h TYPE particle NAME particle)
