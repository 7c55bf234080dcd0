/* A condition, evaluated at one index at a time. */
#ifndef KERF_CPU_REFERENCE_CONDITION_H
#define KERF_CPU_REFERENCE_CONDITION_H

#include <fenv.h>

#include "cpu/reference/number.h"

typedef struct kf_evaluator {
    const kerf_condition *condition;           /* NULL is always true */
    kf_complex_number scalars[KERF_MAX_TERMS]; /* each term's scalar b, as it is compared */
    fenv_t callers_environment;
} kf_evaluator;

/* Between these two the thread rounds to nearest and keeps denormals, as is_close needs. */
void kf_evaluator_open(kf_evaluator *evaluator, const kerf_condition *condition);
void kf_evaluator_close(const kf_evaluator *evaluator);

bool kf_evaluator_holds(const kf_evaluator *evaluator, const kf_index *index);

#endif
