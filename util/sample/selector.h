/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Selects samples one at a time, for a consumer that builds no profile. It names each sample and
 * asks the same filter as the views do, so both keep the same samples.
 */
#ifndef PERFSF_SAMPLE_SELECTOR_H
#define PERFSF_SAMPLE_SELECTOR_H

#include "util/base/source.h"
#include "util/sample/namer.h"

struct selector;

/* @stream reads @source. All three must outlive the selector. */
struct selector *selector__new(struct source *source, struct stream *stream,
			       const struct read_options *options, GError **err);
void selector__free(struct selector *selector);
DEFINE_AUTO(selector)

/* Sets *@selected for the sample that the stream gave last. False on an error. */
bool selector__test(struct selector *selector, const struct resolved *resolved, bool *selected,
		    GError **err);
/* Returns the selector's symbolizer, for a consumer that wants the names too. */
struct symbolizer *selector__symbolizer(const struct selector *selector);

#endif
