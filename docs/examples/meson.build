quickstart = executable('quickstart', 'quickstart.c', dependencies: kerf_dep)
test('quickstart', quickstart, suite: 'examples')

harness = static_library('harness', 'harness.c', dependencies: kerf_dep)
foreach name : ['decode', 'augment', 'sequences']
  captures = name == 'decode' and have_cuda
  program = executable(
    name,
    name + '.c',
    c_args: captures ? ['-DEXAMPLE_HAS_CUDA'] : [],
    dependencies: captures ? [kerf_dep, cuda_dep] : [kerf_dep],
    link_with: harness,
  )
  foreach backend : ['cpu', 'cuda']
    test('@0@-@1@'.format(name, backend), program, args: backend, suite: 'examples')
  endforeach
endforeach
