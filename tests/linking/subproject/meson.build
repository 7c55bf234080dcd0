project('user', 'c')

executable('shared', 'quickstart.c', dependencies: dependency('kerf', version: '>=0.1'))
executable('static', 'quickstart.c', dependencies: dependency('kerf', static: true))
