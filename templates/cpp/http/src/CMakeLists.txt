add_library(handler STATIC handler.cpp)
