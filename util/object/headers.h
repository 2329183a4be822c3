/* SPDX-License-Identifier: GPL-2.0-only */
/* A file may lack either kind of header. These make up for one kind from the other. */
#ifndef PERFSF_OBJECT_HEADERS_H
#define PERFSF_OBJECT_HEADERS_H

#include "util/object/image.h"

/* Each does nothing if the image has that kind, and returns false when memory runs out. */
bool image__infer_sections(struct image *image);
bool image__infer_segments(struct image *image);

#endif
