# What `cmake --install` installs, and the Debian package that CPack makes of it.
include(GNUInstallDirs)

install(TARGETS waybill)
install(FILES waybill.service waybill-adapter.service DESTINATION lib/systemd/system)
install(FILES waybill.toml DESTINATION "${CMAKE_INSTALL_DOCDIR}")
# Only the package writes to /etc, since dpkg keeps what its owner has changed.
install(FILES waybill.toml DESTINATION /etc/waybill COMPONENT conffiles EXCLUDE_FROM_ALL)

# In the layout of the repository, so that the pages' links hold.
set(top "${PROJECT_SOURCE_DIR}")
install(FILES "${top}/README.md" DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES "${top}/LICENSE" DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
install(DIRECTORY "${top}/docs" "${top}/examples" DESTINATION "${CMAKE_INSTALL_DOCDIR}"
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN data EXCLUDE)
install(DIRECTORY ../cluster ../elasticsearch ../grafana ../prometheus ../zabbix
        DESTINATION "${CMAKE_INSTALL_DOCDIR}/deploy"
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

# The executable prints these, so that they cannot differ from its --help.
function(install_printed name destination)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  list(JOIN ARGN " " command)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:waybill>\" ${command}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${file}" DESTINATION "${destination}")
endfunction()
install_printed(waybill.1.gz "${CMAKE_INSTALL_MANDIR}/man1" manual COMMAND gzip -9n)
install_printed(waybill "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" completion bash)
install_printed(_waybill "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions" completion zsh)
install_printed(waybill.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d" completion fish)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS "${CMAKE_BINARY_DIR};waybill;Unspecified;/"
                                 "${CMAKE_BINARY_DIR};waybill;conffiles;/")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
                                                GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "Waybill maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "message broker, service bus and edge adapter")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Waybill is a message broker, a service bus on top of it, and the adapter that
keeps a remote site working while its link is down, in one executable.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, init-system-helpers, tzdata")
# The libraries are those that it loads on first use.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "ca-certificates, fonts-dejavu-core, libcairo2, libcurl4, libpq5, libqpid-proton11")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
