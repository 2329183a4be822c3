/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the settings of ~/.perfconfig into options, which come before the user's own. */
#ifndef PERFSF_BUILTIN_SETTINGS_H
#define PERFSF_BUILTIN_SETTINGS_H

#include "util/config/config.h"

typedef void setting_visitor(const struct config_entry *entry, char *option, void *context);

/* Visits each option that the settings give to @command. The options are never freed. */
void settings__apply(const char *command, setting_visitor *visit, void *context);

#endif
