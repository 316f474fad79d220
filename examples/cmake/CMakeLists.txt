# An ordinary CUDA or HIP project. Nothing in it knows of twincc: docs/getting-started.md shows the variable that adds it.
cmake_minimum_required(VERSION 3.21)
set(GPU_LANGUAGE CUDA CACHE STRING "CUDA or HIP")
project(bank LANGUAGES CXX ${GPU_LANGUAGE})

add_library(accounts accounts.cu)
set_source_files_properties(accounts.cu PROPERTIES LANGUAGE ${GPU_LANGUAGE})
target_compile_options(accounts PRIVATE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)

add_executable(bank main.cpp)
target_link_libraries(bank PRIVATE accounts)
