/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Helpers for building JSON with Jansson. A Jansson function fails when it is given NULL for a
 * value that could not be made, so a document needs to be checked only where it is written.
 */
#ifndef PERFSF_BASE_JSON_H
#define PERFSF_BASE_JSON_H

#include <jansson.h>

#include "util/base/error.h"

/* Any bytes, made printable as by text.h. */
json_t *json__text(const char *text);
/* A real number where an integer cannot hold it. */
json_t *json__count(u64 count);

/* Takes @value. If it cannot be appended, *@array is released and becomes NULL. */
void json__append(json_t **array, json_t *value);

/* Takes @document, and ends it with a newline. The caller checks @out for write errors. */
bool json__write(json_t *document, FILE *out, size_t flags, GError **err);

#endif
