# The kerf command, with the CUDA kernels compiled as C++ and run on the host. It checks their logic and that of
# the GPU planner where there is no GPU. Races, stream order and the driver need a real one.
fibers_dep = dependency('boost', modules: 'context', include_type: 'system', required: false)
if not fibers_dep.found()
  subdir_done()
endif

emulated_kernels = []
foreach name : kernel_names
  emulated_kernels += fs.copyfile('../../src/cuda/kernels' / name + '.cu', name + '.cpp')
endforeach

kerf_emulated = executable(
  'kerf-emulated',
  'device.c',
  'grid.cpp',
  'launch.cpp',
  command_sources,
  executor_source,
  gpu_planner_sources,
  emulated_kernels,
  cpp_args: [
    ['-ffp-contract=off', '-fno-strict-aliasing', '-ftls-model=local-exec'],
    ['-Wno-unknown-pragmas', '-Wno-maybe-uninitialized'],
    # A misaligned access ends a kernel on a GPU, and must here too.
    get_option('b_sanitize') == 'none' ? ['-fsanitize=alignment', '-fsanitize-undefined-trap-on-error'] : [],
  ],
  include_directories: include_directories('include'),
  dependencies: [bench_dep, conform_dep, fibers_dep, kerf_internal_dep],
  override_options: ['optimization=1', 'warning_level=2'],
)

test('emulated kernels', kerf_emulated, args: ['conform', '--backend=cuda', '--cases=20000', '--seed=1'], timeout: 900)
test(
  'emulated walks',
  kerf_emulated,
  args: ['conform', '--backend=cuda', '--cases=10000', '--seed=1', '--first=0', '--elements=20000'],
  timeout: 900,
)
# Some kernels take only a few cases of one of these operations: planes, boxes, tiles of bits, direct tallies and flips
# in place.
foreach operation : ['crop', 'where', 'compare', 'count', 'flip']
  test(
    'emulated ' + operation,
    kerf_emulated,
    args: ['conform', '--backend=cuda', '--cases=6000', '--seed=1', '--first=0', '--elements=8000', '--operation', operation],
    timeout: 900,
  )
endforeach
