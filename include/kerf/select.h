/* Operations that choose or copy element by element.

   Inputs broadcast together as in NumPy, and out must have exactly the result's shape. Only copy, fill,
   slice_assign, and a call that stores nothing but scalars (kerf_where with two, and kerf_mask) broadcast up
   to out. out and the tensors stored into it have one dtype, except that bool and bits convert: a call that
   mixes the two stores exactly 0 or 1.

   out may be a tensor of any strides that does not overlap itself, kerf_new(), or kerf_reuse(). It may
   overlap the inputs: the result is as if all of them had been read first. */
#ifndef KERF_SELECT_H
#define KERF_SELECT_H

#include <kerf/condition.h>
#include <kerf/view.h>

KERF_API KERF_MUST_USE kerf_status kerf_where(kerf_context *ctx, kerf_tensor *out, kerf_condition c,
                                              kerf_value if_true, kerf_value if_false);

/* value where mask is true, and x elsewhere. */
KERF_API KERF_MUST_USE kerf_status kerf_mask_fill(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                                  const kerf_tensor *mask, kerf_value value);
KERF_API KERF_MUST_USE kerf_status kerf_mask_where(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                                   const kerf_tensor *mask, const kerf_tensor *value);

/* x on and below (tril), or on and above (triu), a diagonal of the last two axes. */
KERF_API KERF_MUST_USE kerf_status kerf_tril(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                             int64_t diagonal, kerf_value elsewhere);
KERF_API KERF_MUST_USE kerf_status kerf_triu(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                             int64_t diagonal, kerf_value elsewhere);

/* These write exactly 0 or 1, into bool, u8, u32 or bits. kerf_mask writes any condition out, which gives
   logical and, or, xor and not. */
KERF_API KERF_MUST_USE kerf_status kerf_compare(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *a,
                                                kerf_relation relation, kerf_value b);
KERF_API KERF_MUST_USE kerf_status kerf_mask(kerf_context *ctx, kerf_tensor *out, kerf_condition c);

KERF_API KERF_MUST_USE kerf_status kerf_copy(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x);

/* out must exist already, since nothing else gives the shape. */
KERF_API KERF_MUST_USE kerf_status kerf_fill(kerf_context *ctx, kerf_tensor *out, kerf_value value);

/* Copies of kerf_view_slice and kerf_view_flip. */
KERF_API KERF_MUST_USE kerf_status kerf_slice(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                              const kerf_range *ranges, int count);
KERF_API KERF_MUST_USE kerf_status kerf_flip(kerf_context *ctx, kerf_tensor *out, const kerf_tensor *x,
                                             const int *axes, int count);

/* x[ranges] = value. */
KERF_API KERF_MUST_USE kerf_status kerf_slice_assign(kerf_context *ctx, kerf_tensor *x,
                                                     const kerf_range *ranges, int count, kerf_value value);

#endif
