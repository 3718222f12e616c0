# What `cmake --install` and `cpack` deliver.
include(GNUInstallDirs)

set(made ${CMAKE_CURRENT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${made})
add_custom_command(
  OUTPUT ${made}/ablab.1 ${made}/ablab ${made}/_ablab
  COMMAND ablab man > ${made}/ablab.1
  COMMAND ablab completion bash > ${made}/ablab
  COMMAND ablab completion zsh > ${made}/_ablab
  DEPENDS ablab
  VERBATIM)
add_custom_target(ablab_manual ALL DEPENDS ${made}/ablab.1)

# Libraries from another prefix, as conda's are, must still be found.
set_target_properties(ablab PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ablab)
install(FILES ${made}/ablab.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/ablab DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${made}/_ablab DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${PROJECT_SOURCE_DIR}/docs/experiment.schema.json ${PROJECT_SOURCE_DIR}/docs/result.schema.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/ablab)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/experiments
        TYPE DOC PATTERN demo EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ablab project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Measure what one change does to speed")
set(CPACK_PACKAGE_DESCRIPTION "ablab builds llama.cpp or another CMake project with and without a
change, times the builds in pairs, and gives each change with its verdict.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "curl, git, cmake (>= 3.20), ninja-build, g++, binutils")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ccache, bubblewrap, ca-certificates")
include(CPack)
