/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends standard output through $PERF_PAGER, $PAGER or less, if it is a terminal. */
#ifndef PERFSF_UI_PAGER_H
#define PERFSF_UI_PAGER_H

#include "util/base/types.h"

struct pager;

/* Returns NULL if the output is not paged. */
struct pager *pager__start(void);
/* Waits until the user has left the pager. */
void pager__free(struct pager *pager);
DEFINE_AUTO(pager)

#endif
