# The component "program" is what the packages hold. "library" is for find_package(Slipway).

include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/generated)
install(TARGETS slipway COMPONENT program)
install(CODE "
  file(MAKE_DIRECTORY \"${generated}\")
  foreach(words IN ITEMS print-manual \"completion;bash\" \"completion;zsh\" \"completion;fish\")
    list(GET words -1 name)
    execute_process(COMMAND \"$<TARGET_FILE:slipway>\" \${words} OUTPUT_FILE \"${generated}/\${name}\" COMMAND_ERROR_IS_FATAL ANY)
  endforeach()" COMPONENT program)
install(FILES ${generated}/print-manual DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME slipway.1 COMPONENT program)
install(FILES ${generated}/bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME slipway COMPONENT program)
install(FILES ${generated}/zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _slipway COMPONENT program)
install(FILES ${generated}/fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d RENAME slipway.fish COMPONENT program)
install(FILES README.md CHANGELOG.md ARCHITECTURE.md CONTRIBUTING.md LICENSE
        DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/slipway COMPONENT program)
install(DIRECTORY docs schemas examples deploy DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/slipway COMPONENT program
        USE_SOURCE_PERMISSIONS)

install(DIRECTORY include/slipway DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT library)

set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Slipway)
list(TRANSFORM library_layers PREPEND slipway_ OUTPUT_VARIABLE libraries)
install(TARGETS ${libraries} EXPORT SlipwayTargets ARCHIVE COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS slipway EXPORT SlipwayTargets COMPONENT library)
install(EXPORT SlipwayTargets NAMESPACE Slipway:: DESTINATION ${config_directory} COMPONENT library)
write_basic_package_version_file(SlipwayConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/SlipwayConfig.cmake cmake/Dependencies.cmake ${PROJECT_BINARY_DIR}/SlipwayConfigVersion.cmake
        DESTINATION ${config_directory} COMPONENT library)
