fs = import('fs')

# An archive of ordinary objects would expose every kf_ name, and leave its user to find the CUDA runtime. So
# the static library holds one object, linked with that runtime, in which only kerf_* is global.
cuda_runtime = []
if have_cuda
  link_command = run_command(meson.get_compiler('cuda').cmd_array(), '--dryrun', 'kerf.o', check: true)
  foreach word : link_command.stderr().replace('"', '').split()
    cuda_runtime += word.startswith('-L') ? word : []
  endforeach
  cuda_runtime += '-lcudart_static'
endif
joined_object = custom_target(
  input: internal_library,
  output: 'joined.o',
  command: [
    cc.cmd_array(),
    ['-r', '-nostdlib', '-Wl,--force-group-allocation', '-o', '@OUTPUT@'],
    ['-Wl,--whole-archive', '@INPUT@', '-Wl,--no-whole-archive', cuda_runtime],
  ],
)
sealed_object = custom_target(
  input: joined_object,
  output: 'kerf.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=kerf_*', '@INPUT@', '@OUTPUT@'],
)
kerf_static = static_library('kerf', sealed_object, link_language: 'c', pic: true, install: true)
static_link_args = ['-fopenmp', '-pthread', '-lm', '-ldl', '-lrt']
kerf_static_dep = declare_dependency(
  link_with: kerf_static,
  link_args: static_link_args,
  include_directories: public_include,
  version: meson.project_version(),
)

# The first also answers a dependency('kerf') that asks for neither.
meson.override_dependency('kerf', kerf_dep, static: false)
meson.override_dependency('kerf', kerf_static_dep, static: true)

install_subdir('../include/kerf', install_dir: get_option('includedir'), exclude_files: 'cpp/.clang-format')
install_data('../LICENSE-APACHE', '../LICENSE-MIT', install_dir: get_option('datadir') / 'doc/kerf')

# Every installed path is relative to the file that holds it, so that a prefix can be moved.
prefix = get_option('prefix')
installed_rpath = '$ORIGIN' / fs.relative_to(prefix / get_option('libdir'), prefix / get_option('bindir'))

import('pkgconfig').generate(
  name: 'kerf',
  description: 'Masks, slices, flips and compares strided tensors',
  libraries: ['-L${libdir}', '-lkerf'],
  libraries_private: static_link_args,
)

cmake_folder = prefix / get_option('libdir') / 'cmake/kerf'
foreach name : ['kerf-config.cmake', 'kerf-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'INCLUDE_FOLDER': fs.relative_to(prefix / get_option('includedir'), cmake_folder),
      'STATIC_LINK_ARGS': ';'.join(static_link_args),
    },
    install_dir: get_option('libdir') / 'cmake/kerf',
  )
endforeach
