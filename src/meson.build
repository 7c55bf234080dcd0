# Each folder adds to these.
sources = []
parts = []
dependencies = [math_dep]

subdir('cpu')
subdir('cpu/reference')
