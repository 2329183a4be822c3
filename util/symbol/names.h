/* SPDX-License-Identifier: GPL-2.0-only */
/* From a linker's name to the one that is shown. */
#ifndef PERFSF_SYMBOL_NAMES_H
#define PERFSF_SYMBOL_NAMES_H

#include "util/object/options.h"

/* C++ and both Rust manglings, without parameters. Any other name is appended as it is. */
void names__append_demangled(GString *out, const char *name, size_t length);
/* In place: std::vector<int>::size becomes std::vector<>::size. */
void names__fold_templates(GString *name);
/* Returns a new string with the name demangled and shortened as @options ask. */
GString *names__shown(const char *name, size_t length, const struct object_options *options);

#endif
