# The tests also run these two on the host, under an emulator.
executor_source = files('executor.c')
kernel_names = [
  'bit_tiles',
  'box',
  'columns',
  'compact',
  'concat',
  'direct_tally',
  'exchange',
  'outer',
  'planes',
  'rows',
  'strips',
  'tally',
  'tiles',
  'window_lists',
  'windows',
]

have_cuda = add_languages('cuda', native: false, required: get_option('cuda'))
if have_cuda
  cuda_dep = dependency(
    'cuda',
    version: '>=12.5',
    modules: ['cudart_static'],
    static: true,
    include_type: 'system',
    required: get_option('cuda'),
  )
  have_cuda = cuda_dep.found()
endif
if not have_cuda
  sources += files('absent.c')
  subdir_done()
endif

cuda_args = ['-Xcompiler=-fno-exceptions,-fno-rtti,-fno-threadsafe-statics,-fvisibility=hidden']
# CUB's constants would be unique symbols, which the static library cannot make local.
cuda_args += '-Xcompiler=-fno-gnu-unique'
foreach arch : get_option('gpu_archs')
  cuda_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
endforeach
# For devices newer than any that is listed.
cuda_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_archs')[-1])

kernel_sources = []
foreach name : kernel_names
  kernel_sources += 'kernels' / name + '.cu'
endforeach
parts += static_library(
  'kerf-kernels',
  kernel_sources,
  # is_close must round after the multiplication.
  cuda_args: [cuda_args, '-std=c++17', '-fmad=false', '-Xfatbin=-compress-all'],
  include_directories: private_include,
  override_options: ['warning_level=2'],
  pic: true,
)
sources += [executor_source, files('device.c', 'driver.c', 'late_free.c', 'pool.c')]
dependencies += declare_dependency(compile_args: '-DKF_HAVE_CUDA', dependencies: cuda_dep)
