/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_OBJECT_BUILD_ID_H
#define PERFSF_OBJECT_BUILD_ID_H

#include "util/base/types.h"

/* A recording holds at most this many bytes of an id. */
#define BUILD_ID_SIZE 20

/* An id of size 0 is empty, and means that there is none. Bytes past the size are 0. */
struct build_id {
	u8 bytes[BUILD_ID_SIZE];
	u8 size;
};

struct build_id_text {
	char hex[2 * BUILD_ID_SIZE + 1];
};

/* Returns an empty id if all bytes are 0. */
struct build_id build_id__make(const void *bytes, size_t size);
/* Returns an empty id if @hex is not a build-id. */
struct build_id build_id__parse(const char *hex);
/* Finds the id in the contents of a note section or segment. */
struct build_id build_id__from_notes(struct bytes notes, bool swap);
/* Makes a substitute id from a hash of @content. */
struct build_id build_id__digest(struct bytes content);
/* Makes a substitute id from a hash of the formatted text. */
struct build_id build_id__digest_text(const char *format, ...) __printf(1, 2);
/* Returns the id of the running kernel, or of its loaded @module if that is not NULL. */
struct build_id build_id__of_running_kernel(const char *module);

/* An empty id equals no id. Trailing zeros are ignored, because older recordings pad short ids. */
bool build_id__equal(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id__text(const struct build_id *id);

#endif
