support = static_library(
  'test_support',
  'support/backends.c',
  'support/ledger.c',
  'support/main.c',
  'support/trial.c',
  include_directories: public_include,
  dependencies: [conform_dep, criterion_dep],
)
support_dep = declare_dependency(
  link_whole: support,
  include_directories: '.',
  dependencies: [conform_dep, criterion_dep],
)

api_tests = executable(
  'api_tests',
  'api/conditions.c',
  'api/context.c',
  'api/counts.c',
  'api/dlpack.c',
  'api/ownership.c',
  'api/random.c',
  'api/refusals.c',
  'api/select.c',
  'api/threads.c',
  'api/views.c',
  'api/windows.c',
  dependencies: [support_dep, kerf_dep, dlpack_dep, dependency('openmp', language: 'c')],
)

internal_tests = executable(
  'internal_tests',
  'internal/allocation.c',
  'internal/bands.c',
  'internal/fuzz.c',
  'internal/gpu_plans.c',
  'internal/overlap.c',
  'internal/plans.c',
  'internal/runner.c',
  'internal/scalar.c',
  'internal/streaming.c',
  link_args: ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=posix_memalign,--wrap=free,--wrap=kf_machine_of'],
  dependencies: [support_dep, kerf_internal_dep],
)

add_languages('cpp', native: false)
# Also the test that the static library, with the CUDA runtime sealed inside, runs kernels.
cpp_tests = executable('cpp_tests', 'cpp/wrapper.cpp', dependencies: [support_dep, kerf_static_dep])

large_tests = executable('large_tests', 'large/sizes.c', dependencies: [support_dep, kerf_dep])

# Some tests ask for more memory than exists, and expect an error.
test_env = {'ASAN_OPTIONS': 'allocator_may_return_null=1:abort_on_error=1'}

# Apart, so that Meson's summary shows the GPU's tests as skipped where there is none.
foreach name, program : {'api': api_tests, 'cpp': cpp_tests, 'internal': internal_tests}
  test(name, program, args: ['--filter', '!(cuda/*)'], env: test_env, timeout: 600)
  test(name + ' on cuda', program, args: ['--filter', 'cuda/*'], env: test_env, suite: 'cuda', timeout: 600)
endforeach

# It links programs without a sanitizer's run time.
if get_option('b_sanitize') == 'none'
  test(
    'docs',
    find_program('docs/compile.sh'),
    args: [fs.parent(kerf_shared.full_path()), have_cuda ? meson.get_compiler('cuda').cmd_array()[-1] : ''],
    depends: kerf_shared,
    timeout: 300,
  )
endif

benchmark_tests = executable('benchmark_tests', 'benchmark/jobs.c', dependencies: [bench_dep, criterion_dep, kerf_dep])
test('benchmark', benchmark_tests, timeout: 600)

if have_cuda
  cuda_tests = executable(
    'cuda_tests',
    'cuda/cuts.c',
    'cuda/graphs.c',
    'cuda/late.cu',
    'cuda/pool.c',
    'cuda/state.c',
    'cuda/streams.c',
    cuda_args: cuda_args,
    link_language: 'c',
    dependencies: [support_dep, kerf_internal_dep, dependency('dl')],
  )
  test('runtime on cuda', cuda_tests, suite: 'cuda', timeout: 600)
endif

test('large', large_tests, args: ['--filter', '!(cuda/*)'], suite: 'large', timeout: 600, is_parallel: false)
test('large on cuda', large_tests, args: ['--filter', 'cuda/*'], suite: 'large', timeout: 600)

test('command', find_program('command.sh'), args: kerf_command, timeout: 600)
test('silence', find_program('silence.sh'), args: internal_library)

subdir('emulator')
