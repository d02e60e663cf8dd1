# Bundles the web console for bundle.cpp to embed. It works on a copy with packages of its own, so a
# build needs none of the linters, and leaves those in console/node_modules alone.
find_program(NODE NAMES node nodejs REQUIRED)
find_program(NPM npm REQUIRED)

set(origin "${PROJECT_SOURCE_DIR}/console")
set(copy "${CMAKE_BINARY_DIR}/console")
set(bundle "${copy}/bundle")
file(MAKE_DIRECTORY "${copy}")

add_custom_command(
  OUTPUT "${copy}/installed"
  COMMAND "${CMAKE_COMMAND}" -E copy "${origin}/package.json" "${origin}/package-lock.json" .
  COMMAND "${NPM}" ci --omit=dev --no-audit --no-fund --prefer-offline --loglevel=error
  COMMAND "${CMAKE_COMMAND}" -E touch installed
  DEPENDS "${origin}/package-lock.json"
  WORKING_DIRECTORY "${copy}"
  COMMENT "Installing the console's packages"
  VERBATIM)

file(GLOB_RECURSE console_sources CONFIGURE_DEPENDS "${origin}/src/*")
set(console_settings "${origin}/build.mjs" "${origin}/tsconfig.json")
set(bundled "")
foreach(name index.html console.js console.css icon.svg)
  list(APPEND bundled "${bundle}/${name}" "${bundle}/${name}.gz")
endforeach()
add_custom_command(
  OUTPUT ${bundled}
  COMMAND "${CMAKE_COMMAND}" -E rm -rf src
  COMMAND "${CMAKE_COMMAND}" -E copy_directory "${origin}/src" src
  COMMAND "${CMAKE_COMMAND}" -E copy ${console_settings} .
  COMMAND "${NODE}" build.mjs "${bundle}"
  DEPENDS "${copy}/installed" ${console_settings} ${console_sources}
  WORKING_DIRECTORY "${copy}"
  COMMENT "Bundling the console"
  VERBATIM)

set_source_files_properties(console/bundle.cpp PROPERTIES OBJECT_DEPENDS "${bundled}"
                            COMPILE_DEFINITIONS WAYBILL_BUNDLE="${bundle}")
