# Each folder adds to these.
sources = []
parts = []
dependencies = [math_dep, dependency('threads')]

subdir('cpu')
subdir('cpu/reference')

sources += files(
  'api/call.c',
  'api/check_condition.c',
  'api/condition.c',
  'api/context.c',
  'api/count.c',
  'api/destination.c',
  'api/host_copy.c',
  'api/named_windows.c',
  'api/select.c',
  'api/tensor.c',
  'api/value.c',
  'api/view.c',
  'api/window.c',
  'core/buffer.c',
  'core/dtype.c',
  'core/error.c',
  'core/geometry.c',
  'core/operands.c',
  'core/scalar.c',
  'core/trace.c',
  'core/view.c',
  'engine/count.c',
  'engine/engine.c',
  'engine/select.c',
  'engine/window.c',
  'plan/lattice.c',
  'plan/layout.c',
  'plan/list_overlap.c',
  'plan/overlap.c',
  'plan/select.c',
  'plan/term.c',
  'plan/window.c',
)

have_cuda = false
sources += files('cuda/absent.c')

kerf_libraries = both_libraries(
  'kerf',
  sources,
  c_args: ['-DKF_VERSION="@0@"'.format(meson.project_version()), '-fno-semantic-interposition'],
  link_args: ['-Wl,-Bsymbolic-functions', '-Wl,--exclude-libs,libcudart_static.a'],
  link_whole: parts,
  link_language: 'c',
  dependencies: dependencies,
  include_directories: private_include,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

kerf_dep = declare_dependency(link_with: kerf_libraries.get_shared_lib(), include_directories: public_include)

# For tests and benchmarks of the insides.
kerf_internal_dep = declare_dependency(
  link_with: kerf_libraries.get_static_lib(),
  dependencies: dependencies,
  include_directories: private_include,
)
