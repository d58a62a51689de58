bench_sources = ['main.c', 'ours.c', 'workload.c']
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
    bench_sources += 'cublas_peer.c'
  endif
endif
executable('polykern-bench', bench_sources, include_directories: internal_includes,
           dependencies: [polykern_dep, libm, peers], build_rpath: toolkit == '' ? '' : toolkit / 'lib64')
