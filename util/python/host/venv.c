// SPDX-License-Identifier: GPL-2.0-only
/* Decides which virtual environment a script runs in. */
#include "util/python/host/host.h"

#define MARKER "pyvenv.cfg"

static char *version_of(const char *settings)
{
	g_autoptr(GRegex) line = g_regex_new("^version(?:_info)? *= *([0-9]+\\.[0-9]+)",
					     G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	return g_regex_match(line, settings, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Returns why the host's Python cannot use the packages of @venv, or NULL if it can. */
static char *find_obstacle(const char *venv)
{
	g_autofree char *marker = g_build_filename(venv, MARKER, NULL);
	g_autofree char *packages =
		g_build_filename(venv, "lib", "python" PYTHON_ABI, "site-packages", NULL);
	g_autofree char *settings = NULL;
	g_autofree char *version = NULL;

	if (!g_file_get_contents(marker, &settings, NULL, NULL))
		return g_strdup("it has no readable " MARKER);
	if (g_file_test(packages, G_FILE_TEST_IS_DIR))
		return NULL;
	version = version_of(settings);
	if (!version || !strcmp(version, PYTHON_ABI))
		return g_strdup_printf("it has no %s", packages);
	return g_strdup_printf("it is of Python %s, and this perf-sf embeds Python " PYTHON_ABI
			       "; 'pip install' perf-sf into it",
			       version);
}

/* pip puts the support folder at lib/perf-sf in the environment. */
static char *find_venv(const char *support_folder)
{
	const char *active = getenv("VIRTUAL_ENV");
	g_autofree char *prefix = g_canonicalize_filename("../..", support_folder);
	g_autofree char *marker = g_build_filename(prefix, MARKER, NULL);

	if (active && *active)
		return g_canonicalize_filename(active, NULL);
	return g_file_test(marker, G_FILE_TEST_EXISTS) ? g_steal_pointer(&prefix) : NULL;
}

static char *find_interpreter(const char *support_folder)
{
	g_autofree char *venv = find_venv(support_folder);
	g_autofree char *obstacle = venv ? find_obstacle(venv) : NULL;

	if (obstacle) {
		AUTO(diag) *diag = diag__new(true);

		diag__warn(diag, "the script runs without the venv %s: %s", venv, obstacle);
	}
	return venv && !obstacle ? g_build_filename(venv, "bin", "python", NULL) : NULL;
}

PyStatus host__choose_environment(PyConfig *config, const char *support_folder)
{
	g_autofree char *interpreter = find_interpreter(support_folder);
	g_autofree char *theirs = interpreter ? realpath(interpreter, NULL) : NULL;
	g_autofree char *ours = realpath(PYTHON_EXECUTABLE, NULL);

	/*
	 * A venv of another build of this version gives its packages, but not its standard library.
	 */
	if (interpreter && ours && g_strcmp0(ours, theirs)) {
		PyStatus status = PyConfig_SetBytesString(config, &config->home, PYTHON_PREFIX);

		if (PyStatus_Exception(status))
			return status;
	}
	/*
	 * Without a name, Python would use the first python3 on PATH, which may be another version.
	 */
	return PyConfig_SetBytesString(config, &config->program_name,
				       interpreter ?: PYTHON_EXECUTABLE);
}
