/* kerf masks, slices, flips and compares strided tensors. Include this header and link with -lkerf. */
#ifndef KERF_KERF_H
#define KERF_KERF_H

#include <kerf/base.h>
#include <kerf/condition.h>
#include <kerf/context.h>
#include <kerf/count.h>
#include <kerf/dlpack.h>
#include <kerf/select.h>
#include <kerf/tensor.h>
#include <kerf/value.h>
#include <kerf/view.h>
#include <kerf/window.h>

#endif
