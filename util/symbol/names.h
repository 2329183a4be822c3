/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the name that the linker uses into the one that is shown. */
#ifndef PERFSF_SYMBOL_NAMES_H
#define PERFSF_SYMBOL_NAMES_H

#include "util/object/options.h"

/* Demangles a C++ or Rust name, without its parameters. Any other name is appended unchanged. */
void names__append_demangled(GString *out, const char *name, size_t length);
/* Removes template arguments, so that std::vector<int>::size becomes std::vector<>::size. */
void names__fold_templates(GString *name);
/* Returns a new string with the name demangled and shortened as @options ask. */
GString *names__shown(const char *name, size_t length, const struct object_options *options);

struct object;

/* Says that names in @object are missing because memory ran out. */
void names__warn_of_memory(const struct object *object);

#endif
