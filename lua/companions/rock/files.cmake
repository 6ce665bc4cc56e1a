# Lists the Lua files that a Torch rock's CMakeLists.txt would install, with no Torch7 and no compiler.
# Run in the rock's folder as: cmake -DLISTING=file -P files.cmake
# Each line of the listing is "lua<TAB>file<TAB>folder under the Lua path", or "native<TAB>package".

cmake_minimum_required(VERSION 3.19)

# What a script cannot call, or what builds native code, does nothing here.
foreach(command
    project cmake_minimum_required cmake_policy find_package enable_language enable_testing add_test
    include_directories link_directories add_definitions add_executable add_dependencies add_custom_target
    target_link_libraries set_target_properties set_property add_torch_dok add_torch_wrap)
  cmake_language(EVAL CODE "macro(${command})\nendmacro()")
endforeach()

set(LUADIR /LUA)
set(Torch_INSTALL_LUA_PATH_SUBDIR /LUA)
set(Torch_FOUND TRUE)
set(PROJECT_SOURCE_DIR "${CMAKE_SOURCE_DIR}")
file(TOUCH "${LISTING}")

function(list_lua file destination)
  if(destination MATCHES "^/LUA(.*)")
    get_filename_component(file "${file}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
    file(APPEND "${LISTING}" "lua\t${file}\t${CMAKE_MATCH_1}\n")
  endif()
endfunction()

function(add_library name)
  file(APPEND "${LISTING}" "native\t${name}\n")
endfunction()

function(add_torch_library name)
  add_library("${name}")
endfunction()

function(add_torch_package name native lua)
  if(native)
    add_library("${name}")
  endif()
  foreach(file IN LISTS lua)
    list_lua("${file}" "/LUA/${name}")
  endforeach()
endfunction()

function(install)
  cmake_parse_arguments(GIVEN "" "DESTINATION" "FILES;DIRECTORY;TARGETS;PATTERN" ${ARGN})
  foreach(file IN LISTS GIVEN_FILES)
    list_lua("${file}" "${GIVEN_DESTINATION}")
  endforeach()
  foreach(folder IN LISTS GIVEN_DIRECTORY)
    # Without a closing slash, the folder itself goes to the destination.
    string(REGEX MATCH "[^/]*$" name "${folder}")
    get_filename_component(folder "${folder}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
    file(GLOB_RECURSE files RELATIVE "${folder}" "${folder}/*")
    foreach(file IN LISTS files)
      get_filename_component(within "${file}" DIRECTORY)
      list_lua("${folder}/${file}" "${GIVEN_DESTINATION}/${name}/${within}")
    endforeach()
  endforeach()
endfunction()

# In a process of its own, since a script cannot change the folder in which patterns are matched.
function(add_subdirectory folder)
  execute_process(COMMAND "${CMAKE_COMMAND}" -Wno-dev "-DLISTING=${LISTING}" -P "${CMAKE_SCRIPT_MODE_FILE}"
    WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

include("${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt" NO_POLICY_SCOPE)
