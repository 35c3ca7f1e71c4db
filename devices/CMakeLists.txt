tofrom_layer(devices)
target_link_libraries(tofrom_devices INTERFACE tofrom::engine)

add_subdirectory(cpu)
