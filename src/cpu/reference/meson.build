sources += files('condition.c', 'element.c', 'journal.c', 'number.c', 'reference.c', 'window.c')
