# Sources made at build time. Each function sets `result` to the files that it makes.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# proto/NAME.proto becomes "proto/NAME.pb-c.h" and its code.
function(generate_messages result)
  foreach(proto ${ARGN})
    get_filename_component(name ${proto} NAME_WE)
    set(outputs ${generated}/proto/${name}.pb-c.c ${generated}/proto/${name}.pb-c.h)
    add_custom_command(OUTPUT ${outputs} DEPENDS ${ARGN} VERBATIM
      COMMAND ${PROTOC_C} -I ${PROJECT_SOURCE_DIR} --c_out ${generated} ${proto})
    list(APPEND made ${outputs})
  endforeach()
  set(${result} ${made} PARENT_SCOPE)
endfunction()

# The table behind common/base/embedded.h.
function(embed_files result)
  set(output ${generated}/embedded_files.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${ARGN} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${ARGN}" -DOUTPUT=${output}
            -P ${script})
  set(${result} ${output} PARENT_SCOPE)
endfunction()
