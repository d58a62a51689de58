matrix_market = static_library('matrix-market', 'lines.c', 'matrix_market.c', include_directories: internal_includes,
                               dependencies: libm)
executable('polykern', 'info.c', 'main.c', 'matvec.c', 'selection.c', include_directories: internal_includes,
           link_with: matrix_market, dependencies: polykern_dep, install: true)
