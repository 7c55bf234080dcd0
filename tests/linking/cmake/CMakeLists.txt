cmake_minimum_required(VERSION 3.16)
project(user C)

find_package(kerf 0.1 REQUIRED)

add_executable(shared ${EXAMPLE})
target_link_libraries(shared PRIVATE kerf::kerf)

add_executable(static ${EXAMPLE})
target_link_libraries(static PRIVATE kerf::static)
