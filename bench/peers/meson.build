# CLBlast, OpenBLAS and the module with CUB's calls are looked for when the benchmark runs.
peer_sources = files('clblast.c', 'cub.c', 'cub_module.c', 'job.c', 'openblas.c', 'peers.c', 'shapes.c')
peer_dependencies = cuda_peers
if cuda_peers.length() > 0
  peer_sources += files('cublas.c')
endif

# It is slow to compile, and is made for the GPU that is present, so only `./dev bench` asks for it.
if toolkit != '' and fs.exists(toolkit / 'bin/nvcc')
  custom_target('cub_calls', input: 'cub_calls.cu', output: 'cub_calls.so', depend_files: 'cub_calls.h',
                build_by_default: false,
                command: [toolkit / 'bin/nvcc', '-O3', '-std=c++17', '-arch=native', '-shared', '-Xcompiler', '-fPIC',
                          '-I', meson.project_source_root(), '@INPUT@', '-o', '@OUTPUT@'])
endif
