# Reads the public headers, and writes what every other list of kernels is made from:
#   kernel_list.hpp   macros that the dispatch and the Python bindings expand
#   kernels.pxd       the declarations for Cython
#
# Usage: cmake -DOUTPUT_DIR=folder -P list_kernels.cmake
#
# It knows these declarations, as clang-format writes them:
#   LK_API void name(Type parameter, ...);
#   struct Name { Type field = default; ... };
#   struct NameColumn { static constexpr int first = 0, ..., count = n; };
#   enum class Name { first, second, ... };
#   inline constexpr Type name = value;
cmake_minimum_required(VERSION 3.18)

set(identifier "[A-Za-z_][A-Za-z0-9_]*")
# Their functions and array types are bound by hand.
set(support_headers runtime.hpp view.hpp)

# A header on one line, without comments. CMake splits lists at ";", so statements end with "@".
function(read_header path result)
  file(READ ${path} text)
  string(REGEX REPLACE "(//|#)[^\n]*" "" text "${text}")
  string(REPLACE ";" "@" text "${text}")
  string(REGEX REPLACE "[ \r\n]+" " " text "${text}")
  string(REGEX REPLACE "{([^{} ][^{}]*)?}" "" text "${text}")  # initialisers in braces
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Turns "int a = 1, b@ double c" into the lists "int a;int b;double c" and "a;b;c".
function(split_declarations text declarations_result names_result)
  if(text MATCHES "<[^<>]*,|\\(|\\[")
    message(FATAL_ERROR "Use Axes, Table or std::vector, and no member functions, in: ${text}")
  endif()
  string(REGEX REPLACE " = [^,@]*" "" text "${text}")
  string(REGEX MATCHALL "[^,@ ][^,@]*" parts "${text}")
  set(declarations "")
  set(names "")
  foreach(part IN LISTS parts)
    if(part MATCHES "^(.+) ${identifier}$")
      set(type "${CMAKE_MATCH_1}")
    endif()
    string(REGEX MATCH "${identifier}$" name "${part}")
    list(APPEND declarations "${type} ${name}")
    list(APPEND names ${name})
  endforeach()
  set(${declarations_result} "${declarations}" PARENT_SCOPE)
  set(${names_result} "${names}" PARENT_SCOPE)
endfunction()

# Spells the types in a variable as kernels.pxd.in does.
function(spell_for_cython variable)
  string(REPLACE "std::" "" text "${${variable}}")
  string(REPLACE "Table<const double>" "Inputs" text "${text}")
  string(REPLACE "Axes<double>" "Lengths" text "${text}")
  string(REPLACE "bool " "bint " text "${text}")
  string(REPLACE "<" "[" text "${text}")
  string(REPLACE ">" "]" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Each macro below adds what it finds in `text` to a list for C++ and to its part of the pxd.
set(next_entry " \\\n  ")

macro(find_constants)
  string(REGEX MATCHALL "inline constexpr [^@]*" found "${text}")
  foreach(constant IN LISTS found)
    string(REPLACE "inline constexpr" "const" constant "${constant}")
    split_declarations("${constant}" declarations names)
    foreach(declaration name IN ZIP_LISTS declarations names)
      string(APPEND constants "${next_entry}X(${name})")
      string(APPEND pxd_constants "    ${declaration}\n")
    endforeach()
  endforeach()
endmacro()

macro(find_enums)
  string(REGEX MATCHALL "enum class ${identifier} {[^}]*" found "${text}")
  foreach(enum IN LISTS found)
    if(enum MATCHES "=")
      message(FATAL_ERROR "Enumerators count from 0, so give them no values in: ${enum}")
    endif()
    string(REGEX MATCHALL "${identifier}" words "${enum}")
    list(REMOVE_AT words 0 1)
    list(POP_FRONT words name)
    list(JOIN words "\", \"" quoted)
    list(JOIN words "\n        " lines)
    string(APPEND enums "${next_entry}X(${name}, \"${quoted}\")")
    string(APPEND pxd_enums "    cdef enum class ${name}:\n        ${lines}\n\n")
  endforeach()
endmacro()

macro(find_columns)
  set(pattern "struct (${identifier}Column) { static constexpr ([^}]*)}")
  string(REGEX MATCHALL "${pattern}" found "${text}")
  foreach(struct IN LISTS found)
    string(REGEX MATCH "${pattern}" struct "${struct}")
    set(table ${CMAKE_MATCH_1})
    split_declarations("${CMAKE_MATCH_2}" declarations names)
    foreach(name IN LISTS names)
      string(APPEND columns "${next_entry}X(${table}, ${name})")
      string(APPEND pxd_constants "    const int ${table}_${name} \"lk::${table}::${name}\"\n")
    endforeach()
  endforeach()
  string(REGEX REPLACE "${pattern}" "" text "${text}")
endmacro()

macro(find_structs)
  set(pattern "struct (${identifier}) {([^}]*)}")
  string(REGEX MATCHALL "${pattern}" found "${text}")
  foreach(struct IN LISTS found)
    string(REGEX MATCH "${pattern}" struct "${struct}")
    set(name ${CMAKE_MATCH_1})
    split_declarations("${CMAKE_MATCH_2}" declarations names)
    list(JOIN names ", " fields)
    list(JOIN declarations "\n        " lines)
    spell_for_cython(lines)
    string(APPEND structs "${next_entry}X(${name}, ${fields})")
    string(APPEND pxd_structs "    cdef cppclass ${name}:\n        ${lines}\n\n")
  endforeach()
endmacro()

macro(find_kernels)
  string(REGEX MATCHALL "LK_API [^@]*" found "${text}")
  foreach(kernel IN LISTS found)
    if(NOT kernel MATCHES "^LK_API void (${identifier})[(](.*)[)]$")
      message(FATAL_ERROR "A kernel returns void, and writes to its outputs: ${kernel}")
    endif()
    set(name ${CMAKE_MATCH_1})
    split_declarations("${CMAKE_MATCH_2}" declarations names)
    list(JOIN declarations ", " parameters)
    list(JOIN names ", " arguments)
    string(APPEND kernels "${next_entry}X(${name}, (${parameters}), (${arguments}))")
    spell_for_cython(parameters)
    string(APPEND pxd_kernels "    void ${name}(${parameters}) except +\n")
  endforeach()
endmacro()

set(folder ${CMAKE_CURRENT_LIST_DIR}/include/lesionkit)
file(GLOB headers RELATIVE ${folder} ${folder}/*.hpp)
list(REMOVE_ITEM headers lesionkit.hpp)
file(READ ${folder}/lesionkit.hpp umbrella)
foreach(header IN LISTS headers)
  if(NOT umbrella MATCHES "lesionkit/${header}")
    message(FATAL_ERROR "Include the new topic ${header} in lesionkit.hpp")
  endif()
  read_header(${folder}/${header} text)
  find_constants()
  find_enums()
  find_columns()
  if(NOT header IN_LIST support_headers)
    find_structs()
    find_kernels()
  endif()
endforeach()

file(WRITE ${OUTPUT_DIR}/kernel_list.hpp "\
// Written by list_kernels.cmake from the public headers.
#pragma once

// X(name, (parameters), (arguments))
#define LK_KERNELS(X)${kernels}

// X(Struct, fields...)
#define LK_STRUCTS(X)${structs}

// X(Enum, \"enumerators\"...)
#define LK_ENUMS(X)${enums}

// X(Table, column)
#define LK_COLUMNS(X)${columns}

// X(name)
#define LK_CONSTANTS(X)${constants}
")
configure_file(${CMAKE_CURRENT_LIST_DIR}/kernels.pxd.in ${OUTPUT_DIR}/kernels.pxd @ONLY)
