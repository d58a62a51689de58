executable('demo', 'demo.c', dependencies: [polykern_dep, libm])
executable('solve', 'solve.c', include_directories: internal_includes, link_with: matrix_market,
           dependencies: [polykern_dep, libm])
