foreach name : ['cache_entry', 'language', 'matrix_market', 'selector', 'subscripts']
  executable('fuzz-' + name, embedded[1], name + '.c', '../support/pretend.c', objects: library_objects,
             link_with: matrix_market, link_args: '-fsanitize=fuzzer', include_directories: internal_includes,
             dependencies: system_libraries)
endforeach
