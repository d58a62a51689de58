wrapped = ['pk_array_create', 'pk_array_create_pinned', 'pk_array_memory', 'pk_array_read', 'pk_array_reshape',
           'pk_array_view', 'pk_array_write', 'pk_copy', 'pk_matvec', 'pk_queue_device', 'pk_queue_wait', 'pk_reduce']

# The harness reaches into the core, and --wrap works on objects, so this takes those of both libraries.
executable('mpi-ranks', embedded[1], 'ranks.c', 'ranks_choices.c', 'ranks_collectives.c', 'ranks_failures.c',
           'ranks_faults.c', 'ranks_products.c', 'stand_in.c',
           '../support/harness.c', '../support/numbers.c', '../support/sample.c', '../support/shell.c',
           '../support/subgroups.c',
           c_args: ['-Wno-missing-field-initializers', '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())],
           link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
           objects: [polykern.extract_all_objects(recursive: true), polykern_mpi.extract_all_objects(recursive: true)],
           include_directories: [internal_includes, mpi_includes], dependencies: [cmocka, mpi, system_libraries],
           export_dynamic: true)
