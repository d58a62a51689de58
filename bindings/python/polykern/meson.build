# The package is put together in the build folder, so PYTHONPATH=build/bindings/python is enough to import it.
package_files = files(
  '__init__.py',
  '_array.py',
  '_core.pyi',
  '_einsum.py',
  '_errors.py',
  '_hooks.py',
  '_indexing.py',
  '_libraries.py',
  '_lines.py',
  '_operators.py',
  '_program.py',
  '_queue.py',
  '_random.py',
  '_selection.py',
  '_sparse.py',
  '_types.py',
  'operators.pk',
  'py.typed',
  'torch.py',
)
foreach file : package_files
  import('fs').copyfile(file)
endforeach

is_wheel = get_option('python') == 'wheel'
package_folder = ''
if is_wheel
  python = import('python').find_installation(pure: false)
  python.install_sources(package_files, subdir: 'polykern', install_tag: 'python-runtime')
  package_folder = python.get_install_dir(subdir: 'polykern')
else
  python = find_program('python3')
endif
python_headers = run_command(python, '-c', 'import sysconfig; print(sysconfig.get_path("include"))', check: true)
python_flags = ['-isystem', python_headers.stdout().strip(), '-DPy_LIMITED_API=0x030A0000']
if not cc.has_header('Python.h', args: python_flags)
  error('Python.h is missing. On Debian and Ubuntu it is in python3-dev.')
endif

# Meson's own limited_api needs its version 1.3.
shared_module('_core', extension_sources, embedded[1], name_prefix: '', name_suffix: 'abi3.so', c_args: python_flags,
              objects: polykern.extract_all_objects(recursive: true), include_directories: internal_includes,
              dependencies: system_libraries, gnu_symbol_visibility: 'hidden', link_depends: extension_exports,
              link_args: '-Wl,--version-script=' + extension_exports,
              install: is_wheel, install_dir: package_folder, install_tag: 'python-runtime')
