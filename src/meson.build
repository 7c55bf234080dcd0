# Each folder adds to these.
sources = []
parts = []
dependencies = [math_dep, dependency('threads')]

subdir('cpu')
subdir('cpu/reference')
subdir('cuda')

# The emulator in the tests compiles these again.
gpu_planner_sources = files(
  'plan/gpu/bit_tiles.c',
  'plan/gpu/box.c',
  'plan/gpu/column_choice.c',
  'plan/gpu/columns.c',
  'plan/gpu/concat.c',
  'plan/gpu/count.c',
  'plan/gpu/exchange.c',
  'plan/gpu/fill.c',
  'plan/gpu/joined.c',
  'plan/gpu/launch.c',
  'plan/gpu/outer.c',
  'plan/gpu/parts.c',
  'plan/gpu/rows.c',
  'plan/gpu/select.c',
  'plan/gpu/select_groups.c',
  'plan/gpu/staging.c',
  'plan/gpu/tile_encoder.c',
  'plan/gpu/tile_lines.c',
  'plan/gpu/tile_shape.c',
  'plan/gpu/tiles.c',
  'plan/gpu/window.c',
)
sources += gpu_planner_sources

sources += files(
  'api/call.c',
  'api/check.c',
  'api/check_condition.c',
  'api/condition.c',
  'api/context.c',
  'api/count.c',
  'api/destination.c',
  'api/dlpack.c',
  'api/host_copy.c',
  'api/inputs.c',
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
  'plan/count.c',
  'plan/lattice.c',
  'plan/layout.c',
  'plan/list_overlap.c',
  'plan/overlap.c',
  'plan/select.c',
  'plan/term.c',
  'plan/window.c',
)

dlpack_args = get_option('dlpack_include') == '' ? [] : ['-isystem' + get_option('dlpack_include')]
have_dlpack = cc.has_header_symbol(
  'dlpack/dlpack.h',
  'kDLFloat8_e4m3fn', # new in 1.1
  args: dlpack_args,
  required: get_option('dlpack'),
)
dlpack_dep = declare_dependency(compile_args: have_dlpack ? ['-DKF_HAVE_DLPACK', dlpack_args] : [])
dependencies += dlpack_dep

# With the kf_ symbols that the installed libraries hide.
internal_library = static_library(
  'kerf-internal',
  sources,
  c_args: ['-DKF_VERSION="@0@"'.format(meson.project_version()), '-fno-semantic-interposition'],
  link_whole: parts,
  link_language: 'c',
  dependencies: dependencies,
  include_directories: private_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# For tests and benchmarks of the insides.
kerf_internal_dep = declare_dependency(
  link_with: internal_library,
  dependencies: dependencies,
  include_directories: private_include,
)

kerf_shared = shared_library(
  'kerf',
  link_whole: internal_library,
  link_args: ['-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  link_language: 'c',
  dependencies: dependencies,
  version: meson.project_version(),
  install: true,
)
kerf_dep = declare_dependency(
  link_with: kerf_shared,
  include_directories: public_include,
  version: meson.project_version(),
)
