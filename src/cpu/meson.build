sources += files(
  'backend.c',
  'band.c',
  'bit_output.c',
  'comparison.c',
  'condition.c',
  'copy.c',
  'count.c',
  'cut_boxes.c',
  'cut_lines.c',
  'exchange.c',
  'feed.c',
  'framing.c',
  'pattern.c',
  'route.c',
  'row_map.c',
  'schedule.c',
  'select.c',
  'small.c',
  'sparse.c',
  'threads.c',
  'tile.c',
  'tiling.c',
  'unplanned.c',
  'window.c',
)
dependencies += dependency('openmp', language: 'c')

# backend.c checks for the same features before it chooses a level.
avx2_flags = ['-mavx2', '-mbmi', '-mbmi2', '-mpopcnt']
avx512_flags = avx2_flags + ['-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi', '-mavx512vbmi2', '-mavx512vpopcntdq']
if host_machine.cpu_family() == 'x86_64'
  levels = {
    'baseline': ['-DKERNELS=kf_baseline_kernels', '-DVEC_BYTES=16'],
    'avx2': ['-DKERNELS=kf_avx2_kernels', '-DVEC_BYTES=32', avx2_flags],
    'avx512': ['-DKERNELS=kf_avx512_kernels', '-DVEC_BYTES=64', avx512_flags],
  }
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  levels = {'neon': ['-DKERNELS=kf_neon_kernels', '-DVEC_BYTES=16']}
else
  error('kerf runs on x86-64 and on little-endian 64-bit Arm')
endif

foreach level, flags : levels
  parts += static_library(
    'kerf_' + level,
    'kernels/table.c',
    c_args: [flags, '-DLEVEL_NAME="@0@"'.format(level)],
    include_directories: private_include,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
