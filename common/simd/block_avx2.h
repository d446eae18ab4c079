/* block_avx2.h - block.h for AVX2. */
#pragma once

#include <immintrin.h>

#include "common/simd/block.h"

#define LANE_SIZE 32
typedef signed char lane __attribute__((vector_size(LANE_SIZE)));

ALWAYS_INLINE uint64_t lane_mask(lane v)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)v);
}

#include "common/simd/block_of_lanes.h"
