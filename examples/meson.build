executable('demo', 'demo.c', dependencies: [polykern_dep, libm])
executable('solve', 'solve.c', include_directories: internal_includes, link_with: matrix_market,
           dependencies: [polykern_dep, libm])
if mpi.found()
  executable('solve_mpi', 'solve_mpi.c', include_directories: internal_includes, link_with: matrix_market,
             dependencies: [polykern_mpi_dep, libm])
endif
foreach name : ['blur', 'bounds', 'dot', 'embed', 'fit', 'histogram', 'map', 'matmul', 'nbody', 'sparse', 'stencil',
                'transpose', 'views']
  executable(name, name + '.c', c_args: '-DEXAMPLES="@0@"'.format(meson.current_source_dir()),
             dependencies: [polykern_dep, libm])
endforeach
