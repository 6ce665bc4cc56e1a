# Lists what a Torch rock's CMakeLists.txt would build and install, with no Torch7 and no compiler.
# Run in the rock's folder as: cmake -DROCK_TREE=folder -DROCK_LISTING=file -DROCK_SCRIPT=CMakeLists.txt -P files.cmake
# Each line of the listing has fields between tabs, and is one of:
#   lua, a place under the Lua path, a file        bin, a command's name, a file
#   library, a target that is installed            name, a target, its module's name
#   sources, incdirs, defines or libraries; a target, or * for all; one value

cmake_minimum_required(VERSION 3.19)

# What a script cannot call does nothing here.
foreach(command
    project cmake_minimum_required cmake_policy find_package enable_language enable_testing add_test
    link_directories add_executable add_dependencies add_custom_target add_custom_command add_compile_options
    target_compile_options target_compile_features set_source_files_properties set_property try_compile try_run
    add_torch_dok add_torch_wrap)
  cmake_language(EVAL CODE "macro(${command})\nendmacro()")
endforeach()

# A library that only the native code needs must not stop the Lua files. If it is needed, the compiler says so.
foreach(command find_library find_path)
  cmake_language(EVAL CODE "function(${command})\nlist(REMOVE_ITEM ARGV REQUIRED)\n_${command}(\${ARGV})\nendfunction()")
endforeach()

function(message kind)
  if(kind MATCHES "_ERROR$")
    _message(NOTICE ${ARGN})
  endif()
endfunction()

# A project has these once it has looked at the system, and a script does not.
cmake_host_system_information(RESULT CMAKE_SYSTEM_PROCESSOR QUERY OS_PLATFORM)
set(CMAKE_SYSTEM_NAME "${CMAKE_HOST_SYSTEM_NAME}")
set(CMAKE_C_COMPILER_ID GNU)
set(CMAKE_CXX_COMPILER_ID GNU)
set(CMAKE_FIND_LIBRARY_PREFIXES lib)
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .dylib .a)
# In the environment, which the scripts of subfolders inherit.
if(ROCK_TREE)
  set(ENV{ROCK_TREE} "${ROCK_TREE}")
endif()
list(PREPEND CMAKE_PREFIX_PATH "$ENV{ROCK_TREE}")

set(LUADIR /LUA)
set(LIBDIR /LIB)
set(Torch_INSTALL_LUA_PATH_SUBDIR /LUA)
set(Torch_INSTALL_LUA_CPATH_SUBDIR /LIB)
set(Torch_INSTALL_BIN_SUBDIR /BIN)
set(Torch_FOUND TRUE)
set(PROJECT_SOURCE_DIR "${CMAKE_SOURCE_DIR}")
if(ROCK_INHERITED)
  include("${ROCK_INHERITED}")
endif()
file(TOUCH "${ROCK_LISTING}")

function(list_values kind subject)
  foreach(value IN LISTS ARGN)
    if(NOT value MATCHES "^(SHARED|MODULE|STATIC|PUBLIC|PRIVATE|INTERFACE|SYSTEM|BEFORE|AFTER|)$")
      if(kind MATCHES "^(lua|bin|sources|incdirs)$")
        get_filename_component(value "${value}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
      endif()
      file(APPEND "${ROCK_LISTING}" "${kind}\t${subject}\t${value}\n")
    endif()
  endforeach()
endfunction()

# A third argument renames the file.
function(list_file file destination)
  get_filename_component(name "${file}" NAME)
  if(ARGN)
    set(name "${ARGN}")
  endif()
  if(destination MATCHES "^(/LUA|(/PREFIX/)?lua)(/.*)?$")
    list_values(lua "${CMAKE_MATCH_3}/${name}" "${file}")
  elseif(destination MATCHES "^(/BIN|(/PREFIX/)?bin)/?$")
    list_values(bin "${name}" "${file}")
  endif()
endfunction()

function(add_library target)
  list_values(sources "${target}" ${ARGN})
endfunction()

function(add_torch_library target)
  list_values(sources "${target}" ${ARGN})
endfunction()

function(cuda_add_library target)
  list_values(sources "${target}" ${ARGN})
endfunction()

function(include_directories)
  list_values(incdirs * ${ARGN})
endfunction()

function(target_include_directories target)
  list_values(incdirs "${target}" ${ARGN})
endfunction()

function(add_definitions)
  list(FILTER ARGN INCLUDE REGEX "^-D")
  list(TRANSFORM ARGN REPLACE "^-D" "")
  list_values(defines * ${ARGN})
endfunction()

function(target_compile_definitions target)
  list(TRANSFORM ARGN REPLACE "^-D" "")
  list_values(defines "${target}" ${ARGN})
endfunction()

function(target_link_libraries target)
  list_values(libraries "${target}" ${ARGN})
endfunction()

function(set_target_properties target)
  cmake_parse_arguments(PARSE_ARGV 1 GIVEN "" "OUTPUT_NAME" "")
  set(name "${target}")
  if(GIVEN_OUTPUT_NAME)
    set(name "${GIVEN_OUTPUT_NAME}")
  endif()
  if("${ARGV}" MATCHES ";PREFIX;(;|$)")
    list_values(name "${target}" "${name}")
  elseif(GIVEN_OUTPUT_NAME)
    list_values(name "${target}" "lib${name}")
  endif()
endfunction()

function(add_torch_package name native lua)
  if(native)
    list_values(sources "${name}" ${native})
    list_values(library "${name}" installed)
  endif()
  foreach(file IN LISTS lua)
    list_file("${file}" "/LUA/${name}")
  endforeach()
endfunction()

function(install)
  cmake_parse_arguments(GIVEN "FILES_MATCHING;LIBRARY;RUNTIME;ARCHIVE;OPTIONAL;EXCLUDE" "DESTINATION;RENAME"
    "FILES;PROGRAMS;DIRECTORY;TARGETS;PATTERN;PERMISSIONS" ${ARGN})
  foreach(file IN LISTS GIVEN_FILES GIVEN_PROGRAMS)
    list_file("${file}" "${GIVEN_DESTINATION}" ${GIVEN_RENAME})
  endforeach()
  foreach(target IN LISTS GIVEN_TARGETS)
    list_values(library "${target}" installed)
  endforeach()
  if(NOT GIVEN_FILES_MATCHING OR GIVEN_EXCLUDE OR NOT GIVEN_PATTERN)
    set(GIVEN_PATTERN *)
  endif()
  foreach(folder IN LISTS GIVEN_DIRECTORY)
    # Without a closing slash, the folder itself goes to the destination.
    string(REGEX MATCH "[^/]*$" name "${folder}")
    get_filename_component(folder "${folder}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
    list(TRANSFORM GIVEN_PATTERN PREPEND "${folder}/" OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE files RELATIVE "${folder}" ${patterns})
    foreach(file IN LISTS files)
      get_filename_component(within "${file}" DIRECTORY)
      list_file("${folder}/${file}" "${GIVEN_DESTINATION}/${name}/${within}")
    endforeach()
  endforeach()
endfunction()

# In a process of its own, since a script cannot change the folder in which patterns are matched.
function(add_subdirectory ROCK_FOLDER)
  get_cmake_property(ROCK_NAMES VARIABLES)
  list(FILTER ROCK_NAMES EXCLUDE REGEX "^(CMAKE_|ROCK_|ARG)")
  set(ROCK_INHERITED "${ROCK_LISTING}.cmake")
  file(WRITE "${ROCK_INHERITED}" "")
  foreach(ROCK_NAME IN LISTS ROCK_NAMES ITEMS CMAKE_SOURCE_DIR)
    file(APPEND "${ROCK_INHERITED}" "set([==[${ROCK_NAME}]==] [==[${${ROCK_NAME}}]==])\n")
  endforeach()
  execute_process(COMMAND "${CMAKE_COMMAND}" -Wno-dev "-DROCK_LISTING=${ROCK_LISTING}" -DROCK_SCRIPT=CMakeLists.txt
    "-DROCK_INHERITED=${ROCK_INHERITED}" -P "${CMAKE_SCRIPT_MODE_FILE}"
    WORKING_DIRECTORY "${ROCK_FOLDER}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

include("${ROCK_SCRIPT}" NO_POLICY_SCOPE)
