# This script runs while installing. It copies the licence texts of third-party code into
# `home`/licenses/PACKAGE/, and lists in licenses/index.tsv which package each installed file holds
# code of. ci/check-notices reads that list. `wheel_licenses` may name a folder for a second copy.

cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/package_licenses.cmake")

set(licenses "${home}/licenses")
set(notices_index "")
set(without_notice "")
# An earlier installation in the same prefix may have had other packages.
file(REMOVE_RECURSE "$ENV{DESTDIR}${licenses}")

function(install_generated_file path content)
  file(WRITE "$ENV{DESTDIR}${path}" "${content}")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${path}")
  return(PROPAGATE CMAKE_INSTALL_MANIFEST_FILES)
endfunction()

function(install_license_text text folder)
  if(text MATCHES "\\.(h|hpp)$")
    # The notice is one comment of the header.
    file(READ "${text}" header)
    string(REGEX MATCH "/\\*[^/]*(Permission is hereby granted|disclaims copyright)([^*]|\\*+[^*/])*\\*+/"
           comment "${header}")
    if(comment)
      install_generated_file("${folder}/LICENSE" "${comment}\n")
    else()
      message(WARNING "${text} no longer holds its licence, so ${folder} lacks it.")
    endif()
  else()
    cmake_path(GET text FILENAME name)
    file(REAL_PATH "${text}" text)
    file(INSTALL FILES "${text}" DESTINATION "${folder}" RENAME "${name}")
  endif()
  return(PROPAGATE CMAKE_INSTALL_MANIFEST_FILES)
endfunction()

# Records that `installed`, a path below `home`, holds code of the package that provided `source`.
function(install_notice installed source)
  find_package_licenses("${source}")
  if(NOT texts)
    list(APPEND without_notice "${installed} (from ${source})")
    cmake_path(GET source FILENAME origin)
    set(package unknown)
  elseif(NOT EXISTS "$ENV{DESTDIR}${licenses}/${package}")
    foreach(text IN LISTS texts)
      install_license_text("${text}" "${licenses}/${package}")
    endforeach()
  endif()
  list(APPEND notices_index "${installed}\t${package}\t${origin}\n")
  return(PROPAGATE notices_index without_notice CMAKE_INSTALL_MANIFEST_FILES)
endfunction()

function(finish_notices)
  list(REMOVE_DUPLICATES notices_index)
  list(SORT notices_index)
  list(JOIN notices_index "" rows)
  install_generated_file("${licenses}/index.tsv" "file\tpackage\torigin\n${rows}")
  if(wheel_licenses)
    file(COPY "${licenses}/" DESTINATION "${wheel_licenses}")
  endif()
  if(without_notice)
    list(JOIN without_notice "\n  " listed)
    message(WARNING "No conda or Debian package gave a licence text for the third-party code in:\n"
                    "  ${listed}\n"
                    "The installation works. Before you pass it on, add those texts to ${licenses}.")
  endif()
  return(PROPAGATE CMAKE_INSTALL_MANIFEST_FILES)
endfunction()
