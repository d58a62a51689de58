# The tests reach into the library, so they take its objects rather than its exported interface.
tests = executable('polykern-tests', embedded[1],
  'main.c',
  'ops/test_map.c',
  'ops/test_matvec.c',
  'ops/test_reduce.c',
  'support/harness.c',
  'support/numbers.c',
  'support/sample.c',
  'vendor/test_compilers.c',
  c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  objects: polykern.extract_all_objects(recursive: true),
  include_directories: internal_includes, dependencies: [cmocka, system_libraries])

has_hip_headers = cc.has_header('hip/nvidia_detail/nvidia_hip_runtime_api.h')
if toolkit != '' and has_hip_headers
  nvidia_libraries = []
  foreach name : ['cuda', 'cudart', 'nvrtc']
    nvidia_libraries += cc.find_library(name, dirs: [toolkit / 'lib64', toolkit / 'lib64/stubs'], required: false, disabler: true)
  endforeach
  shared_module('hip-on-cuda', 'vendor/hip_on_cuda.c', dependencies: nvidia_libraries, build_rpath: toolkit / 'lib64',
                c_args: ['-D__HIP_PLATFORM_NVIDIA__', '-isystem', toolkit / 'include', '-Wno-missing-prototypes'])
endif
