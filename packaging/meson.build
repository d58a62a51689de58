# What `meson install` puts beside the library and the command. A subproject does not come here.
prefix = get_option('prefix')
bin_dir = prefix / get_option('bindir')
lib_dir = prefix / get_option('libdir')
include_dir = prefix / get_option('includedir')

# The command and the CMake package find the rest by relative paths, so that an installed tree can be moved.
relative_paths = {}
foreach name, ends : {'bin to lib': [bin_dir, lib_dir], 'lib to include': [lib_dir, include_dir]}
  from = ends[0].split('/')
  to = ends[1].split('/')
  shared_parts = 0
  foreach part : from
    if to.get(shared_parts, '/') != part
      break
    endif
    shared_parts += 1
  endforeach
  parts = []
  foreach i : range(shared_parts, from.length())
    parts += '..'
  endforeach
  foreach i : range(shared_parts, to.length())
    parts += to[i]
  endforeach
  relative_paths += {name: '/'.join(parts)}
endforeach
command_rpath = '$ORIGIN' / relative_paths['bin to lib']

install_subdir('../include/polykern', install_dir: get_option('includedir'))
install_data('../bindings/fortran/polykern.f90', install_dir: get_option('includedir') / 'polykern')

# With only a static library, what it needs goes into Libs, and otherwise into Libs.private.
import('pkgconfig').generate(polykern, description: 'Kernels written once, for CUDA, HIP and OpenCL',
                             libraries: library_kind == 'static' ? private_copy_args : [],
                             libraries_private: private_copy_args,
                             variables: {'fortran_source': '${includedir}/polykern/polykern.f90'})

package = {
  'VERSION': meson.project_version(),
  'MAJOR': meson.project_version().split('.')[0],
  'POINTER_BYTES': cc.sizeof('void *'),
  'LIB_DIR': lib_dir,
  'LIB_TO_INCLUDE': relative_paths['lib to include'],
  'HAS_SHARED': library_kind == 'static' ? 'FALSE' : 'TRUE',
  'HAS_STATIC': library_kind == 'shared' ? 'FALSE' : 'TRUE',
  'PRIVATE_COPY_ARGS': ';'.join(private_copy_args),
}
foreach name : ['PolykernConfig.cmake', 'PolykernConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, configuration: package, format: 'cmake@',
                 install_dir: get_option('libdir') / 'cmake/Polykern')
endforeach

install_man(configure_file(input: 'polykern.1.in', output: 'polykern.1', configuration: package, format: 'cmake@'))
