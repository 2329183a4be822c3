// SPDX-License-Identifier: GPL-2.0-only
/* Starts Python, runs a script in it, and handles the ways in which the script can end. */
#include "util/python/host/database.h"

#include <poll.h>
#include <signal.h>

#include "util/base/file.h"
#include "util/python/loader.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED const char *const perfsf_host_version = PERFSF_VERSION;
EXPORTED python_host_entry perfsf_host_run;

static char **make_argv(const struct python_job *job)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add(builder, job->path);
	for (u32 i = 0; i < job->nr_inputs; i++)
		g_strv_builder_add_many(builder, "-i", job->inputs[i], NULL);
	g_strv_builder_addv(builder, (const char **)job->arguments);
	return g_strv_builder_end(builder);
}

static bool start_python(const struct python_job *job, GError **err)
{
	g_auto(GStrv) argv = make_argv(job);
	PyConfig config;
	PyStatus status;

	setenv("PERF_EXEC_PATH", job->support_folder, true);
	PyImport_AppendInittab("perf_trace_context", host__context_module);
	PyConfig_InitPythonConfig(&config);
	config.parse_argv = false;
	status = host__choose_environment(&config, job->support_folder);
	if (!PyStatus_Exception(status))
		status = PyConfig_SetBytesArgv(&config, g_strv_length(argv), argv);
	if (!PyStatus_Exception(status))
		status = Py_InitializeFromConfig(&config);
	PyConfig_Clear(&config);
	return !PyStatus_Exception(status) ||
	       fail(err, "cannot start Python: %s", status.err_msg ?: "it exited");
}

static bool search_first(const char *folder)
{
	g_autoptr(PyObject) entry = PyUnicode_DecodeFSDefault(folder);

	return entry && !PyList_Insert(PySys_GetObject("path"), 0, entry);
}

static bool set_search_path(const struct python_job *job)
{
	g_autofree char *helpers = g_build_filename(job->support_folder, HELPERS_FOLDER, NULL);
	g_autofree char *script = realpath(job->path, NULL);
	g_autofree char *beside = g_path_get_dirname(script ?: job->path);

	return search_first(job->support_folder) && search_first(helpers) && search_first(beside);
}

static bool publish_context(struct host *host)
{
	const char *arch = stream__recording(script__stream(host->script))->arch;
	g_autoptr(PyObject) module = PyImport_ImportModule("perf_trace_context");
	PyObject *names = module ? PyModule_GetDict(module) : NULL;

	return names && host__init(host) &&
	       !PyDict_SetItemString(names, "perf_script_context", host->context) &&
	       !PyDict_SetItemString(host->globals, "perf_script_context", host->context) &&
	       python__set(names, "perf_recording_arch", host__string(arch ?: ""));
}

static bool run_file(struct host *host, const struct python_job *job, FILE *file)
{
	PyObject *main_module = PyImport_AddModule("__main__");
	g_autoptr(PyObject) result = NULL;

	host->globals = main_module ? PyModule_GetDict(main_module) : NULL;
	if (!host->globals || !set_search_path(job) || (host->script && !publish_context(host)))
		return false;
	if (!python__set(host->globals, "__file__", PyUnicode_DecodeFSDefault(job->path)))
		return false;
	result = PyRun_File(file, job->path, Py_file_input, host->globals, host->globals);
	return result;
}

/* Ctrl-C ends the samples early, and trace_end() still reports on those so far. */
static bool run_handlers(struct host *host, GError **err)
{
	bool interrupted;

	if (!host__call_hook(host, "trace_begin", PyTuple_New(0)) || !database__begin(host))
		return false;
	interrupted = !host__feed(host, err);
	if (interrupted && !(PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)))
		return false;
	PyErr_Clear();
	if (!host__call_hook(host, "trace_end", PyTuple_New(0)))
		return false;
	if (interrupted)
		PyErr_SetNone(PyExc_KeyboardInterrupt);
	return !interrupted;
}

static bool stdout_is_closed(void)
{
	struct pollfd out = { .fd = STDOUT_FILENO };

	return poll(&out, 1, 0) > 0 && (out.revents & (POLLERR | POLLHUP));
}

/* Flushes the script's output, so that it comes before any traceback. */
static void flush_output(void)
{
	PyObject *out = PySys_GetObject("stdout"), *type, *value, *traceback;

	if (stdout_is_closed())
		signal(SIGPIPE, SIG_DFL);
	PyErr_Fetch(&type, &value, &traceback);
	if (out)
		Py_XDECREF(PyObject_CallMethod(out, "flush", NULL));
	/* If the flush fails, it fails again when Python ends, and is reported then. */
	PyErr_Restore(type, value, traceback);
}

/* Reports a pending exception, and returns the signal that should end the program, if any. */
static int report_exception(void)
{
	int fatal_signal = 0;

	flush_output();
	if (!PyErr_Occurred())
		return 0;
	if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
		fatal_signal = SIGINT;
	else if (PyErr_ExceptionMatches(PyExc_BrokenPipeError) && stdout_is_closed())
		fatal_signal = SIGPIPE;
	else
		PyErr_Print(); /* After sys.exit(), this ends the process. */
	PyErr_Clear();
	return fatal_signal;
}

static int run_script(const struct python_job *job, struct script *script, FILE *file, GError **err)
{
	struct host host = { script };
	bool done = run_file(&host, job, file) && (!script || run_handlers(&host, err));
	int fatal_signal = report_exception();

	host__release(&host);
	done &= !Py_FinalizeEx();
	if (fatal_signal) {
		signal(fatal_signal, SIG_DFL);
		raise(fatal_signal);
	}
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static FILE *open_script(const char *path, GError **err)
{
	FILE *file = NULL;

	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		errno = EISDIR;
	else
		file = fopen(path, "rbe");
	if (!file)
		fail_errno(err, "cannot open the script %s", path);
	return file;
}

int perfsf_host_run(const struct python_job *job, GError **err)
{
	FILE *file = open_script(job->path, err);
	AUTO(script) *script = NULL;
	struct script_options options;
	int status = EXIT_FAILURE;

	if (!file)
		return status;
	/* The host has its own copy of the library, so this must be done again here. */
	file__survive_shrinking();
	if (job->recording) {
		options = *job->recording;
		options.all_records = true;
		script = script__open(&options, err);
	}
	if ((script || !job->recording) && start_python(job, err))
		status = run_script(job, script, file, err);
	fclose(file);
	return status;
}
