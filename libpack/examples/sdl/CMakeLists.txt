# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(textures C)

find_package(SDL2 REQUIRED)
find_package(libpack 0.2 REQUIRED)

add_executable(textures textures.c)
target_link_libraries(textures PRIVATE libpack::libpack SDL2::SDL2)
