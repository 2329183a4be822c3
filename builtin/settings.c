// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/settings.h"

enum setting_kind {
	/* The value is appended to the option. */
	SETTING_VALUE,
	SETTING_IF_TRUE,
	SETTING_IF_FALSE,
	/* The option is given if the value is the word. */
	SETTING_IF_WORD,
};

static const struct option_setting {
	const char *command, *key;
	enum setting_kind kind;
	const char *option, *word;
} option_settings[] = {
	{ "annotate", "annotate.demangle", SETTING_IF_FALSE, "--no-demangle" },
	{ "annotate", "annotate.disassembler_style", SETTING_VALUE, "--disassembler-style=" },
	{ "annotate", "annotate.hide_src_code", SETTING_IF_TRUE, "--no-source" },
	{ "annotate", "annotate.show_total_period", SETTING_IF_TRUE, "--show-total-period" },
	{ "record", "call-graph.record-mode", SETTING_VALUE, "--call-graph=" },
	{ "record", "record.call-graph", SETTING_VALUE, "--call-graph=" },
	{ "record", "record.build-id", SETTING_IF_WORD, "--no-buildid-cache", "no-cache" },
	{ "record", "record.build-id", SETTING_IF_WORD, "--no-buildid", "skip" },
	{ "report", "report.percent-limit", SETTING_VALUE, "--percent-limit=" },
	{ "report", "report.children", SETTING_IF_FALSE, "--no-children" },
	{ "report", "report.group", SETTING_IF_FALSE, "--no-group" },
	{ "report", "report.sort_order", SETTING_VALUE, "--sort=" },
	{ "report", "call-graph.order", SETTING_VALUE, "--call-graph=" },
	{ "report", "call-graph.print-type", SETTING_VALUE, "--call-graph=" },
	{ "report", "call-graph.sort-key", SETTING_VALUE, "--call-graph=" },
	{ "report", "call-graph.print-limit", SETTING_VALUE, "--call-graph=0.5," },
	{ "report", "call-graph.threshold", SETTING_VALUE, "--call-graph=" },
	{ "report", "call-graph.value", SETTING_VALUE, "--call-graph=" },
	{ "report", "hist.percentage", SETTING_VALUE, "--percentage=" },
	{ "report", "tui.report", SETTING_IF_FALSE, "--stdio" },
	{ "stat", "stat.big-num", SETTING_IF_FALSE, "--no-big-num" },
	{ "top", "call-graph.record-mode", SETTING_VALUE, "--call-graph=" },
	{ "top", "top.children", SETTING_IF_TRUE, "--children" },
	{ "top", "tui.top", SETTING_IF_FALSE, "--stdio" },
};

/* Returns NULL if @entry gives no option. */
static char *option_for(const struct option_setting *setting, const struct config_entry *entry,
			struct diag *diag)
{
	bool is_on;

	if (setting->kind == SETTING_VALUE)
		return g_strconcat(setting->option, entry->value, NULL);
	if (setting->kind == SETTING_IF_WORD)
		return strcmp(entry->value, setting->word) ? NULL : g_strdup(setting->option);
	if (config_entry__bool(entry, &is_on))
		return is_on == (setting->kind == SETTING_IF_TRUE) ? g_strdup(setting->option) :
								     NULL;
	diag__warn(diag, "%s: %s is true or false, not '%s'", entry->place, entry->key,
		   entry->value);
	return NULL;
}

/* The environment has the last word on the cache. A command's own pager comes before $PAGER. */
static void apply_to_environment(const struct config *config, const char *command)
{
	g_autofree char *key = g_strconcat("pager.", command, NULL);
	const struct config_entry *folder = config__find(config, "buildid.dir");
	const struct config_entry *pager = config__find(config, key);
	bool wants_pager;

	if (folder && g_str_has_prefix(folder->value, "~/")) {
		g_autofree char *path = g_build_filename(g_get_home_dir(), folder->value + 2, NULL);

		setenv("PERF_BUILDID_DIR", path, false);
	} else if (folder) {
		setenv("PERF_BUILDID_DIR", folder->value, false);
	}
	if (pager && !config_entry__bool(pager, &wants_pager))
		setenv("PERF_PAGER", pager->value, false);
	else if (pager && !wants_pager)
		setenv("PERF_PAGER", "", false);
}

void settings__apply(const char *command, setting_visitor *visit, void *context)
{
	AUTO(diag) *diag = diag__new(true);
	AUTO_CONFIG config = {};

	/* That command reports the faults of a file itself. */
	if (!strcmp(command, "config"))
		return;
	config__read_defaults(&config, diag);
	apply_to_environment(&config, command);
	for (size_t i = 0; i < ARRAY_SIZE(option_settings); i++) {
		const struct option_setting *setting = &option_settings[i];
		const struct config_entry *entry = config__find(&config, setting->key);
		g_autofree char *option = entry && !strcmp(setting->command, command) ?
						  option_for(setting, entry, diag) :
						  NULL;

		if (option)
			visit(entry, (char *)g_intern_string(option), context);
	}
}
