/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFSF_CFI_IMAGE_H
#define PERFSF_CFI_IMAGE_H

#include "util/cfi/table.h"
#include "util/object/image.h"

/* The bytes of the result are empty if @image has no .eh_frame. */
struct cfi_sections image__eh_frame(const struct image *image);

#endif
