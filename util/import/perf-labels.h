/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoint fields of a sample, as the label of its context. */
#ifndef PERFSF_IMPORT_PERF_LABELS_H
#define PERFSF_IMPORT_PERF_LABELS_H

#include "util/profile/profile.h"
#include "util/stream/stream.h"

struct labeller;

/* @fields is as in import_options. Fails for one that no event of @stream has. */
struct labeller *labeller__new(struct profile *profile, struct stream *stream,
			       const char *const *fields, GError **err);
void labeller__free(struct labeller *labeller);
DEFINE_AUTO(labeller)

/* A string of the profile. A field that the sample's event lacks is empty. */
const char *labeller__label(struct labeller *labeller, const struct sample *sample);

#endif
