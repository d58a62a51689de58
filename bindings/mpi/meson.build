# Older releases of Meson know MPICH only by its own pkg-config file.
mpi_option = get_option('mpi').require(get_option('python') != 'wheel', error_message: 'a wheel has no MPI library')
mpi = dependency('mpi', language: 'c', include_type: 'system', required: mpi_option.disabled() ? mpi_option : false)
if not mpi.found()
  mpi = dependency('mpich', include_type: 'system', required: mpi_option)
endif
if not mpi.found()
  subdir_done()
endif

# A parent that has not asked for it builds it only by using it, and installs none of it.
is_wanted = not meson.is_subproject() or get_option('mpi').enabled()
mpi_includes = include_directories('include')

# Static wherever the core is, so that a process never has two copies of the core that share handles.
polykern_mpi = build_target('polykern-mpi', 'choose_device.c', 'collectives.c', 'comm.c', 'device_pointers.c', 'matvec.c',
                            'report.c', 'scratch.c', 'split.c', 'team.c', 'transport.c',
                            target_type: library_kind == 'static' ? 'static_library' : 'library',
                            include_directories: [internal_includes, mpi_includes], link_with: polykern,
                            dependencies: [mpi, dependency('dl')], gnu_symbol_visibility: 'hidden',
                            version: meson.project_version(), soversion: soversion, install_rpath: '$ORIGIN',
                            build_by_default: is_wanted,
                            install: is_wanted and (library_kind == 'shared' or not meson.is_subproject()))
private_mpi_args = cc.get_supported_link_arguments('-Wl,--exclude-libs,libpolykern-mpi.a')
polykern_mpi_dep = declare_dependency(link_with: polykern_mpi, include_directories: mpi_includes,
                                      link_args: library_kind == 'static' ? private_mpi_args : [],
                                      dependencies: [polykern_dep, mpi],
                                      variables: {'fortran_source': meson.current_source_dir() / 'polykern_mpi.f90'})
meson.override_dependency('polykern-mpi', polykern_mpi_dep)

if not meson.is_subproject()
  install_headers('include/polykern/mpi.h', 'polykern_mpi.f90', subdir: 'polykern')
  import('pkgconfig').generate(polykern_mpi, description: 'Polykern arrays that are spread over the ranks of MPI',
                               requires: 'polykern', libraries: [mpi, library_kind == 'static' ? private_mpi_args : []],
                               libraries_private: private_mpi_args,
                               variables: {'fortran_source': '${includedir}/polykern/polykern_mpi.f90'})
endif
