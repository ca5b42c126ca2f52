# Bundles web/ into the file DASHBOARD_ASSETS, which api/web_assets.cpp includes.
find_program(NODE NAMES node nodejs REQUIRED)
find_program(NPM npm REQUIRED)

set(web ${PROJECT_SOURCE_DIR}/web)
set(web_build ${PROJECT_BINARY_DIR}/web)
set(web_manifests ${web}/package.json ${web}/package-lock.json ${web}/.npmrc)
set(DASHBOARD_ASSETS ${web_build}/web_assets.inc)
file(MAKE_DIRECTORY ${web_build})

# A copy of its own spares a plain build the linters and the browser's driver.
add_custom_command(
  OUTPUT ${web_build}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${web_manifests} .
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${web_manifests}
  WORKING_DIRECTORY ${web_build}
  COMMENT "Fetching the dashboard's packages")

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
# Generated types, and editors' hidden files, which may be links to nowhere.
list(FILTER web_sources EXCLUDE REGEX "\\.d\\.ts$|/\\.[^/]*$")
add_custom_command(
  OUTPUT ${DASHBOARD_ASSETS}
  COMMAND ${NODE} ${web}/scripts/bundle.js ${DASHBOARD_ASSETS}
  DEPENDS ${web_build}/installed ${web_sources} ${web}/scripts/bundle.js ${web}/tsconfig.json
  WORKING_DIRECTORY ${web_build}
  COMMENT "Bundling the dashboard")
add_custom_target(dashboard DEPENDS ${DASHBOARD_ASSETS})
