quickstart = executable('quickstart', 'quickstart.c', dependencies: kerf_dep)
test('quickstart', quickstart, suite: 'examples')
