# CUDA's runtime, NVRTC and cuBLAS, for what Polykern is compared with. Empty without a toolkit.
cuda_peers = []
if toolkit != '' and fs.exists(toolkit / 'include/cublas_v2.h')
  found = true
  foreach name : ['cublas', 'cudart', 'nvrtc']
    cuda_peers += cc.find_library(name, dirs: toolkit / 'lib64', required: false)
    found = found and cuda_peers[-1].found()
  endforeach
  # Kernels load through the runtime's library calls, which came with CUDA 12.8.
  if not found or not cc.has_function('cudaLibraryLoadData', dependencies: cuda_peers)
    cuda_peers = []
  else
    cuda_peers += declare_dependency(compile_args: ['-DHAVE_CUBLAS', '-isystem', toolkit / 'include'],
                                     sources: files('cuda_support.c'))
  endif
endif
toolkit_libraries = toolkit == '' ? '' : toolkit / 'lib64'
subdir('peers')

operation_sources = files('operations/ceilings.c', 'operations/contractions.c',
                          'operations/fixed.c', 'operations/main.c', 'operations/ours.c',
                          'operations/reference.c', 'operations/sweep.c', 'operations/traffic.c',
                          'operations/workload.c')
executable('polykern-bench', operation_sources, peer_sources, 'timing.c', include_directories: internal_includes,
           dependencies: [polykern_dep, system_libraries, peer_dependencies], build_rpath: toolkit_libraries)
executable('polykern-bench-kernels', 'kernels/cases.c', 'kernels/main.c', 'timing.c',
           cuda_peers.length() > 0 ? ['kernels/by_hand.c'] : [], include_directories: internal_includes,
           c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
           dependencies: [polykern_dep, libm, cuda_peers], build_rpath: toolkit_libraries)
executable('polykern-bench-embedding', 'embedding/arrays.c', 'embedding/bare_launch.c', 'embedding/main.c',
           'embedding/tiny_calls.c', 'timing.c', include_directories: internal_includes,
           dependencies: [polykern_dep, system_libraries])
executable('polykern-bench-growth', 'growth/main.c', 'growth/others.c', 'growth/sources.c', 'timing.c',
           include_directories: internal_includes, link_with: matrix_market, dependencies: [polykern_dep, libm])

cusparse_peer = []
if cuda_peers.length() > 0 and fs.exists(toolkit / 'include/cusparse.h')
  cusparse = cc.find_library('cusparse', dirs: toolkit / 'lib64', required: false)
  if cusparse.found()
    cusparse_peer = [cuda_peers, cusparse,
                     declare_dependency(compile_args: '-DHAVE_CUSPARSE', sources: files('solvers/cusparse.c'))]
  endif
endif
executable('polykern-bench-solvers', 'solvers/cases.c', 'solvers/main.c', 'solvers/peers.c', 'peers/cub_module.c',
           'timing.c', include_directories: internal_includes,
           c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
           dependencies: [polykern_dep, system_libraries, cusparse_peer], build_rpath: toolkit_libraries)
