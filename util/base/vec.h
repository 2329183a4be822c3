/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A growable array for data whose size the input decides. Unlike with GArray, growth may fail. A
 * zeroed array is empty.
 */
#ifndef PERFSF_BASE_VEC_H
#define PERFSF_BASE_VEC_H

#include <stdlib.h>
#include <string.h>

#include "util/base/types.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *at;                                                                          \
		u32 nr;                                                                            \
		u32 capacity;                                                                      \
	}

bool vec__grow(void **items, u32 *capacity, u64 wanted, size_t item_size);

/* Makes room for @wanted items in all. */
#define vec__reserve(vec, wanted)                                                                  \
	(likely((u64)(wanted) <= (vec)->capacity) ||                                               \
	 vec__grow((void **)&(vec)->at, &(vec)->capacity, wanted, sizeof(*(vec)->at)))

/* Appends zeroed items until there are at least @wanted. Returns false when memory runs out. */
#define vec__pad(vec, wanted)                                                                      \
	(likely((u64)(wanted) <= (vec)->nr) ||                                                     \
	 (vec__reserve(vec, wanted) &&                                                             \
	  (memset((vec)->at + (vec)->nr, 0, ((wanted) - (vec)->nr) * sizeof(*(vec)->at)),          \
	   (vec)->nr = (wanted), true)))

/* Appends a value. Returns false when memory runs out. */
#define vec__push(vec, ...)                                                                        \
	(vec__reserve(vec, (u64)(vec)->nr + 1) ?                                                   \
		 ((vec)->at[(vec)->nr] = (__VA_ARGS__), (vec)->nr++, true) :                       \
		 false)

#define vec__release(vec) (free((vec)->at), (vec)->at = NULL, (vec)->nr = (vec)->capacity = 0)

#define vec__sort(vec, compare, context)                                                           \
	((vec)->nr ? qsort_r((vec)->at, (vec)->nr, sizeof(*(vec)->at), compare, context) : (void)0)

#define vec__for_each(item, vec)                                                                   \
	for (typeof(&*(vec)->at) item = (vec)->at; item && item < (vec)->at + (vec)->nr; item++)

#endif
