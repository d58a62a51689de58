# The tests reach into the library, so they take its objects rather than its exported interface.
library_objects = polykern.extract_all_objects(recursive: true)
executable('polykern-tests', embedded[1], 'main.c', 'planted.c',
  'base/test_values.c',
  'lang/random_kernel.c',
  'lang/reference.c',
  'lang/test_barriers.c',
  'lang/test_groups.c',
  'lang/test_index.c',
  'lang/test_maths.c',
  'lang/test_messages.c',
  'lang/test_numbers.c',
  'lang/test_random.c',
  'lang/test_structs.c',
  'layout/test_layout.c',
  'mpi/test_mpi.c',
  'ops/contraction.c',
  'ops/test_contract.c',
  'ops/test_einsum.c',
  'ops/test_gemm.c',
  'ops/test_host_arrays.c',
  'ops/test_index_sets.c',
  'ops/test_known_mistakes.c',
  'ops/test_large.c',
  'ops/test_map.c',
  'ops/test_matvec.c',
  'ops/test_narrowing.c',
  'ops/test_overflow.c',
  'ops/test_planners.c',
  'ops/test_plans.c',
  'ops/test_random_numbers.c',
  'ops/test_reduce.c',
  'ops/test_reproducible.c',
  'ops/test_scan.c',
  'ops/test_scatter_add.c',
  'ops/test_select.c',
  'ops/test_sort.c',
  'ops/test_sparse.c',
  'ops/test_strategies.c',
  'packaging/consumer.c',
  'packaging/test_fresh_builds.c',
  'packaging/test_install.c',
  'runtime/fault_scenes.c',
  'runtime/test_cached_kernels.c',
  'runtime/test_checked.c',
  'runtime/test_disk_cache.c',
  'runtime/test_escapes.c',
  'runtime/test_exhaustion.c',
  'runtime/test_faults.c',
  'runtime/test_graphs.c',
  'runtime/test_group_size.c',
  'runtime/test_launch.c',
  'runtime/test_limits.c',
  'runtime/test_memo.c',
  'runtime/test_memo_steps.c',
  'runtime/test_native.c',
  'runtime/test_profile.c',
  'runtime/test_programs.c',
  'runtime/test_queue.c',
  'runtime/test_reports.c',
  'runtime/test_sharing.c',
  'runtime/test_threads.c',
  'runtime/test_tuning.c',
  'runtime/test_views.c',
  'support/blas.c',
  'support/faults_backend.c',
  'support/faults_host.c',
  'support/harness.c',
  'support/numbers.c',
  'support/pretend.c',
  'support/rerun.c',
  'support/sample.c',
  'support/shell.c',
  'support/spy.c',
  'support/subgroups.c',
  'support/triplets.c',
  'tools/test_bench.c',
  'tools/test_building.c',
  'tools/test_command.c',
  'tools/test_examples.c',
  'tools/test_kernel_commands.c',
  'tools/test_matrix_market.c',
  'vendor/amd_code.c',
  'vendor/hot_kernels.c',
  'vendor/pretend_device.c',
  'vendor/solver_calls.c',
  'vendor/test_compilers.c',
  'vendor/test_declarations.c',
  'vendor/test_embedding.c',
  'vendor/test_language.c',
  c_args: ['-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
           '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()), '-Wno-missing-field-initializers'],
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free', # see support/faults.h
  objects: library_objects, link_with: matrix_market,
  include_directories: internal_includes, dependencies: [cmocka, system_libraries])
executable('leave-early', 'runtime/leave_early.c', dependencies: polykern_dep)
if get_option('c_args').contains('-fsanitize=fuzzer-no-link')
  subdir('fuzz')
endif
if mpi.found()
  subdir('mpi')
endif

test('every suite on every device', find_program('run'), args: meson.project_build_root(), timeout: 0)

has_hip_headers = cc.has_header('hip/nvidia_detail/nvidia_hip_runtime_api.h')
if toolkit != '' and has_hip_headers
  nvidia_libraries = []
  foreach name : ['cuda', 'cudart', 'nvrtc']
    nvidia_libraries += cc.find_library(name, dirs: [toolkit / 'lib64', toolkit / 'lib64/stubs'], required: false, disabler: true)
  endforeach
  shared_module('hip-on-cuda', 'vendor/hip_on_cuda.c', dependencies: nvidia_libraries, build_rpath: toolkit / 'lib64',
                c_args: ['-D__HIP_PLATFORM_NVIDIA__', '-isystem', toolkit / 'include', '-Wno-missing-prototypes'])
endif
