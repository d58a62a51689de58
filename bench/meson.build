bench_sources = ['main.c', 'ours.c', 'workload.c']
kernel_sources = ['kernels/cases.c', 'kernels/main.c', 'workload.c']
peers = []
if toolkit != '' and fs.exists(toolkit / 'include/cublas_v2.h')
  found = true
  foreach name : ['cublas', 'cudart', 'nvrtc']
    peers += cc.find_library(name, dirs: toolkit / 'lib64', required: false)
    found = found and peers[-1].found()
  endforeach
  # Kernels load through the runtime's library calls, which came with CUDA 12.8.
  if not found or not cc.has_function('cudaLibraryLoadData', dependencies: peers)
    peers = []
  else
    peers += declare_dependency(compile_args: ['-DHAVE_CUBLAS', '-isystem', toolkit / 'include'])
    bench_sources += ['cublas_peer.c', 'cuda_support.c']
    kernel_sources += ['kernels/by_hand.c', 'cuda_support.c']
  endif
endif
executable('polykern-bench', bench_sources, include_directories: internal_includes,
           dependencies: [polykern_dep, libm, peers], build_rpath: toolkit == '' ? '' : toolkit / 'lib64')
executable('polykern-bench-kernels', kernel_sources, include_directories: internal_includes,
           c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
           dependencies: [polykern_dep, libm, peers], build_rpath: toolkit == '' ? '' : toolkit / 'lib64')
executable('polykern-bench-embedding', 'embedding.c', 'workload.c', include_directories: internal_includes,
           dependencies: [polykern_dep, libm])
