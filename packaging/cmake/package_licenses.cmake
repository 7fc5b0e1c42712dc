# Finds the conda or Debian package that provided a file, and that package's licence texts.
#
# Each find_*_package function sets `package` (its name), `origin` (its version and its source)
# and `texts` (the paths of its licence texts). It sets nothing if no such package has the file.

cmake_policy(VERSION 3.25)

# Sets `cached_licenses` to the folder of licence texts in conda's package cache. `record` is the
# text of a file in conda-meta.
function(find_cached_conda_licenses record)
  string(JSON unpacked ERROR_VARIABLE ignored GET "${record}" link source)
  set(cached_licenses "${unpacked}/info/licenses" PARENT_SCOPE)
endfunction()

# Sets `texts` to the licence texts of the package `name` in the conda environment `prefix`.
function(find_conda_licenses prefix name)
  # save_conda_licenses.cmake makes this copy, because the package cache can be cleaned.
  file(GLOB_RECURSE texts "${prefix}/share/package-licenses/${name}/*")
  file(GLOB record_file "${prefix}/conda-meta/${name}-[0-9]*.json")
  if(record_file AND NOT texts)
    list(GET record_file 0 record_file)
    file(READ "${record_file}" record)
    find_cached_conda_licenses("${record}")
    file(GLOB_RECURSE texts "${cached_licenses}/*")
  endif()
  return(PROPAGATE texts)
endfunction()

function(find_conda_package file)
  cmake_path(GET file PARENT_PATH prefix)
  while(NOT IS_DIRECTORY "${prefix}/conda-meta")
    if(prefix STREQUAL "/")
      return()
    endif()
    cmake_path(GET prefix PARENT_PATH prefix)
  endwhile()
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${prefix}")
  execute_process(COMMAND grep -rlF --include=*.json "\"${file}\"" "${prefix}/conda-meta"
                  OUTPUT_VARIABLE record_files)
  if(NOT record_files MATCHES "^[^\n]+")
    return()
  endif()
  file(READ "${CMAKE_MATCH_0}" record)
  string(JSON package GET "${record}" name)
  string(JSON version GET "${record}" version)
  string(JSON license ERROR_VARIABLE ignored GET "${record}" license)
  set(origin "conda ${version}")
  find_conda_licenses("${prefix}" "${package}")

  # These packages of conda-forge's lack their licence text, so it comes from another file.
  if(license MATCHES "GCC-exception")
    # The licence is the GPL, whose text the linker's package has, together with GCC's exception.
    find_conda_licenses("${prefix}" ld_impl_linux-64)
    list(FILTER texts INCLUDE REGEX "/COPYING3$")
    set(exception "${prefix}/share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION")
    if(texts AND EXISTS "${exception}")
      list(APPEND texts "${exception}")
    else()
      set(texts "")
    endif()
  elseif(package STREQUAL "pugixml")
    set(texts "${prefix}/include/pugixml.hpp")
  elseif(package STREQUAL "libsqlite")
    set(texts "${prefix}/include/sqlite3.h")
  endif()
  return(PROPAGATE package origin texts)
endfunction()

function(find_debian_package file)
  # dpkg knows some files of /usr/lib only by their older path, in /lib.
  string(REGEX REPLACE "^/usr/lib/" "/lib/" older_path "${file}")
  execute_process(COMMAND dpkg-query --search "${file}" "${older_path}"
                  OUTPUT_VARIABLE owners ERROR_QUIET)
  if(NOT owners MATCHES "(^|\n)(([^ :,\n]+)(:[^ :,\n]+)?)[:,] ")
    return()
  endif()
  set(package "${CMAKE_MATCH_3}")
  execute_process(COMMAND dpkg-query --show "--showformat=dpkg \${Version}" "${CMAKE_MATCH_2}"
                  OUTPUT_VARIABLE origin COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB texts "/usr/share/doc/${package}/copyright")
  if(texts)
    # A copyright file refers to the common licences, and does not quote them.
    file(READ "${texts}" copyright)
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" common "${copyright}")
    file(GLOB texts "${texts}" ${common})
  endif()
  return(PROPAGATE package origin texts)
endfunction()

# NVIDIA's own installer and its wheels leave no record of packages beside the toolkit.
function(find_nvidia_package file)
  if(NOT file MATCHES "^(.*)/libcudart_static\\.a$")
    return()
  endif()
  string(REGEX REPLACE "(/targets/[^/]+)?/lib(64)?$" "" toolkit "${CMAKE_MATCH_1}")
  set(in_a_wheel "nvidia_cuda_runtime*.dist-info/licenses/License.txt")
  file(GLOB texts "${toolkit}/EULA.txt" "${toolkit}/*/${in_a_wheel}" "${toolkit}/../../${in_a_wheel}")
  set(package cuda-runtime)
  set(origin "NVIDIA's CUDA toolkit")
  return(PROPAGATE package origin texts)
endfunction()

# Asks each source of packages in turn. `texts` is empty if none has a licence text for `file`.
function(find_package_licenses file)
  set(package "")
  set(origin "")
  set(texts "")
  if(EXISTS "${file}")
    file(REAL_PATH "${file}" file)
    foreach(source conda debian nvidia)
      if(NOT texts)
        cmake_language(CALL find_${source}_package "${file}")
      endif()
    endforeach()
  endif()
  return(PROPAGATE package origin texts)
endfunction()
