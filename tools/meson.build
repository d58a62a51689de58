matrix_market = static_library('matrix-market', 'entries.c', 'lines.c', 'matrix_market.c', 'sparse_view.c',
                               include_directories: internal_includes, dependencies: libm)
executable('polykern', 'cache.c', 'check.c', 'child.c', 'info.c', 'kernel_options.c', 'main.c', 'matvec.c', 'selection.c',
           'selftest.c', 'selftest_embedding.c', 'selftest_kernels.c', 'selftest_operations.c', 'selftest_solvers.c',
           include_directories: internal_includes, link_with: matrix_market, dependencies: polykern_dep, install: true,
           install_rpath: command_rpath)
