/* kerf for C++17. Each function is one call of the C function that shares its name, where the contract is
   documented, and throws kerf::error if that fails.

       kerf::tensor y = ctx.where(x < limit && !mask, 0, x);   // allocates the result
       x = ctx.mask_fill(std::move(x), mask, 0);                // reuses x's buffer if it can
       ctx.flip(x, {1}, kerf::into(y));                         // writes an existing tensor
       kerf::tensor bits = ctx.mask(x > 0, KERF_BIT);           // chooses the result's dtype */
#ifndef KERF_KERF_HPP
#define KERF_KERF_HPP

#include <kerf/cpp/condition.hpp>
#include <kerf/cpp/context.hpp>
#include <kerf/cpp/tensor.hpp>

#endif
