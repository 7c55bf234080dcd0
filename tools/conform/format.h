/* How each dtype encodes its values, stated apart from the library's own table. */
#ifndef KERF_CONFORM_FORMAT_H
#define KERF_CONFORM_FORMAT_H

#include <kerf/kerf.h>

bool is_truth(kerf_dtype dtype);
bool is_signed(kerf_dtype dtype);
bool is_complex(kerf_dtype dtype);

/* Real floats and complex numbers. The rest of this file is about them, or one part of them. */
bool is_floating(kerf_dtype dtype);

int part_bits(kerf_dtype dtype);

/* Bit patterns. The one after largest_bits is infinity, or NaN for a dtype without it. */
uint64_t largest_bits(kerf_dtype dtype);
uint64_t sign_bit(kerf_dtype dtype);

double decode_float(kerf_dtype dtype, uint64_t bits);

/* The bits of value, rounded towards zero. A NaN has every payload bit set. */
uint64_t encode_float(kerf_dtype dtype, double value);

/* The low part_bits of bits, for any dtype. */
uint64_t truncated(kerf_dtype dtype, uint64_t bits);
int64_t sign_extended(kerf_dtype dtype, uint64_t bits);

/* A little-endian value of one bit, or of up to 8 whole bytes, that starts first_bit into memory. */
uint64_t load_bits(const unsigned char *memory, int64_t first_bit, int bits);
void store_bits(unsigned char *memory, int64_t first_bit, int bits, uint64_t value);

#endif
