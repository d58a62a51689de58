project('polykern', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=1.0.0',
        default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized', 'default_library=both'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DPK_VERSION="@0@"'.format(meson.project_version()),
                      cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes',
                                                 '-Wno-unused-parameter', '-Wno-format-truncation'),
                      language: 'c')

libm = cc.find_library('m', required: false)
system_libraries = [libm, dependency('threads'), dependency('dl')]
public_includes = include_directories('include')
internal_includes = include_directories('.', 'include')

embed = executable('embed', 'tools/embed.c', native: true)
embedded = custom_target('embedded sources',
  input: [
    'backends/common/common_prelude.cu',
    'backends/common/ptx_prelude.cu',
    'backends/cuda/cuda_prelude.cu',
    'backends/hip/hip_prelude.hip',
    'backends/opencl/nvidia_prelude.cl',
    'backends/opencl/opencl_prelude.cl',
    'core/lang/library_complex.pk',
    'core/lang/library_groups.pk',
    'core/lang/library_numbers.pk',
    'core/lang/portable_prelude.cl',
    'kernels/ceiling.pk',
    'kernels/chunk.pk',
    'kernels/contract_batch.pk',
    'kernels/contract_cpu.pk',
    'kernels/contract_gpu.pk',
    'kernels/contract_numbers.pk',
    'kernels/contract_small.pk',
    'kernels/contract_tile.pk',
    'kernels/fold_absent.pk',
    'kernels/fold_best.pk',
    'kernels/fold_chunk.pk',
    'kernels/fold_cpu.pk',
    'kernels/fold_custom.pk',
    'kernels/fold_gpu.pk',
    'kernels/fold_plain.pk',
    'kernels/index_set.pk',
    'kernels/map.pk',
    'kernels/result_matvec.pk',
    'kernels/result_partials.pk',
    'kernels/result_reduce.pk',
    'kernels/segment_sum.pk',
    'kernels/spill.pk',
    'kernels/symmetric.pk',
    'kernels/terms_array.pk',
    'kernels/terms_matvec.pk',
    'kernels/terms_partials.pk',
  ],
  output: ['embedded_sources.c', 'embedded_sources.h'],
  command: [embed, '@OUTPUT@', '@INPUT@'])

sources = files(
  'backends/backends.c',
  'backends/common/driver.c',
  'backends/common/graph.c',
  'backends/common/rtc.c',
  'backends/cuda/cublas.c',
  'backends/cuda/cuda.c',
  'backends/cuda/nvrtc.c',
  'backends/cuda/toolkit.c',
  'backends/hip/hip.c',
  'backends/opencl/devices.c',
  'backends/opencl/kernels.c',
  'backends/opencl/nvidia.c',
  'backends/opencl/opencl.c',
  'core/base/dtype.c',
  'core/base/error.c',
  'core/base/library.c',
  'core/base/spelling.c',
  'core/base/table.c',
  'core/base/text.c',
  'core/base/value.c',
  'core/lang/advice.c',
  'core/lang/arena.c',
  'core/lang/build.c',
  'core/lang/check_argument.c',
  'core/lang/check_atomic.c',
  'core/lang/check_bits.c',
  'core/lang/check_builtin.c',
  'core/lang/check_call.c',
  'core/lang/check_declaration.c',
  'core/lang/check_expression.c',
  'core/lang/check_group.c',
  'core/lang/check_kernel.c',
  'core/lang/check_launch.c',
  'core/lang/check_maths.c',
  'core/lang/check_operator.c',
  'core/lang/check_record.c',
  'core/lang/check_statement.c',
  'core/lang/check_type.c',
  'core/lang/check_vector.c',
  'core/lang/check_wide.c',
  'core/lang/emit_address.c',
  'core/lang/emit_expression.c',
  'core/lang/emit_guard.c',
  'core/lang/emit_statement.c',
  'core/lang/flatten.c',
  'core/lang/generate.c',
  'core/lang/ir.c',
  'core/lang/item_loops.c',
  'core/lang/lexer.c',
  'core/lang/parse_expression.c',
  'core/lang/parse_module.c',
  'core/lang/parse_statement.c',
  'core/lang/parse_type.c',
  'core/lang/parse_unknown.c',
  'core/lang/parser.c',
  'core/lang/place.c',
  'core/lang/prelude.c',
  'core/lang/signature.c',
  'core/lang/uniformity.c',
  'core/layout/arrange.c',
  'core/layout/layout.c',
  'core/layout/overlap.c',
  'core/layout/pack.c',
  'core/layout/positions.c',
  'core/network/exact.c',
  'core/network/greedy.c',
  'core/network/labels.c',
  'core/network/schedule.c',
  'core/network/search.c',
  'core/network/tree.c',
  'core/ops/contract.c',
  'core/ops/contract_batch.c',
  'core/ops/contract_gemm.c',
  'core/ops/contract_small.c',
  'core/ops/contract_tiles.c',
  'core/ops/einsum.c',
  'core/ops/einsum_call.c',
  'core/ops/einsum_grad.c',
  'core/ops/einsum_run.c',
  'core/ops/exchange.c',
  'core/ops/fold.c',
  'core/ops/fold_group.c',
  'core/ops/fold_plan.c',
  'core/ops/fold_walk.c',
  'core/ops/gather_plan.c',
  'core/ops/gemm_plan.c',
  'core/ops/glue.c',
  'core/ops/index.c',
  'core/ops/map.c',
  'core/ops/map_call.c',
  'core/ops/map_plan.c',
  'core/ops/map_walk.c',
  'core/ops/matmul.c',
  'core/ops/matvec.c',
  'core/ops/operands.c',
  'core/ops/pair.c',
  'core/ops/plan.c',
  'core/ops/prepare.c',
  'core/ops/prepare_einsum.c',
  'core/ops/reduce.c',
  'core/ops/roles.c',
  'core/ops/scaling.c',
  'core/ops/scatter_add.c',
  'core/ops/slabs.c',
  'core/ops/symmetric.c',
  'core/ops/tensor.c',
  'core/ops/tile_shape.c',
  'core/ops/tile_walk.c',
  'core/ops/transfer.c',
  'core/runtime/arguments.c',
  'core/runtime/array.c',
  'core/runtime/cache.c',
  'core/runtime/call_key.c',
  'core/runtime/ceiling.c',
  'core/runtime/checking.c',
  'core/runtime/device.c',
  'core/runtime/disk_cache.c',
  'core/runtime/disk_cache_files.c',
  'core/runtime/disk_cache_folder.c',
  'core/runtime/disk_cache_limit.c',
  'core/runtime/disk_cache_settings.c',
  'core/runtime/disk_cache_upkeep.c',
  'core/runtime/dlpack.c',
  'core/runtime/event.c',
  'core/runtime/fit.c',
  'core/runtime/gemm.c',
  'core/runtime/group_size.c',
  'core/runtime/holding.c',
  'core/runtime/index_faults.c',
  'core/runtime/index_set.c',
  'core/runtime/launch.c',
  'core/runtime/list.c',
  'core/runtime/match.c',
  'core/runtime/memo.c',
  'core/runtime/memory.c',
  'core/runtime/move.c',
  'core/runtime/native.c',
  'core/runtime/offline.c',
  'core/runtime/patches.c',
  'core/runtime/profile.c',
  'core/runtime/profile_table.c',
  'core/runtime/program.c',
  'core/runtime/queue.c',
  'core/runtime/queue_life.c',
  'core/runtime/recording.c',
  'core/runtime/retire.c',
  'core/runtime/script.c',
  'core/runtime/select.c',
  'core/runtime/specialise.c',
  'core/runtime/staging.c',
  'core/runtime/steps.c',
  'core/runtime/trace.c',
  'core/runtime/tune.c',
  'core/runtime/user_launch.c',
  'core/runtime/view.c',
)

# A subproject is linked into its parent, and leaves nothing to install, unless the parent asks for a shared library.
library_kind = get_option('default_library')
if meson.is_subproject() and library_kind == 'both'
  library_kind = 'static'
endif
# Whoever links the archive keeps its names to itself, so that another copy in the process is never called instead.
private_copy_args = cc.get_supported_link_arguments('-Wl,--exclude-libs,libpolykern.a')

# The shared library calls only its own functions, and is never unloaded, since vendors' threads may call back into it.
polykern = build_target('polykern', sources, embedded, include_directories: internal_includes,
                        target_type: library_kind == 'static' ? 'static_library' : 'library',
                        dependencies: system_libraries, gnu_symbol_visibility: 'hidden',
                        link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic-functions', '-Wl,-z,nodelete'),
                        version: meson.project_version(), install: library_kind == 'shared' or not meson.is_subproject())
polykern_dep = declare_dependency(link_with: polykern, include_directories: public_includes,
                                  link_args: library_kind == 'static' ? private_copy_args : [],
                                  variables: {'fortran_source': meson.current_source_dir() / 'bindings/fortran/polykern.f90'})
meson.override_dependency('polykern', polykern_dep)

subdir('bindings/mpi')

if meson.is_subproject()
  subdir_done()
endif

if get_option('python') != 'off'
  subdir('bindings/python')
endif
if get_option('python') == 'wheel'
  subdir_done()
endif

subdir('packaging')
fs = import('fs')
toolkit = get_option('nvidia_toolkit')
cmocka = dependency('cmocka', required: get_option('tests'))
subdir('tools')
subdir('examples')
subdir('bench')
if cmocka.found()
  subdir('tests')
endif
