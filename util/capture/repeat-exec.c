// SPDX-License-Identifier: GPL-2.0-only
#include "util/capture/repeat-exec.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/capture/privileged.h"
#include "util/capture/stopped-thread.h"
#include "util/process/memory.h"
#include "util/process/proc.h"

#define MAX_STUB_SIZE 128

/*
 * This code takes the place of the program's first instructions, where the stack holds argc, the
 * arguments and the environment. The address of the path follows it. If the exec fails, it exits
 * with 126, as a shell would.
 */
// clang-format off
__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"exec_stub:\n"
#if defined(__x86_64__)
	"mov exec_stub_end(%rip), %rdi\n"
	"mov (%rsp), %rax\n"
	"lea 8(%rsp), %rsi\n"
	"lea 16(%rsp,%rax,8), %rdx\n"
	"mov $" G_STRINGIFY(SYS_execve) ", %eax\n"
	"syscall\n"
	"mov $126, %edi\n"
	"mov $" G_STRINGIFY(SYS_exit_group) ", %eax\n"
	"syscall\n"
#elif defined(__aarch64__)
	"ldr x0, exec_stub_end\n"
	"ldr x2, [sp]\n"
	"add x1, sp, #8\n"
	"add x2, x1, x2, lsl #3\n"
	"add x2, x2, #8\n"
	"mov x8, #" G_STRINGIFY(SYS_execve) "\n"
	"svc #0\n"
	"mov x0, #126\n"
	"mov x8, #" G_STRINGIFY(SYS_exit_group) "\n"
	"svc #0\n"
#endif
	"exec_stub_end:\n"
	".popsection");
// clang-format on

__attribute__((visibility("hidden"))) extern const u8 exec_stub[], exec_stub_end[];

static u64 address_of_path(pid_t pid)
{
	gsize size = 0;
	g_autofree Elf64_auxv_t *entries = (void *)proc__read(pid, "auxv", &size);

	for (size_t i = 0; i < size / sizeof(*entries); i++)
		if (entries[i].a_type == AT_EXECFN)
			return entries[i].a_un.a_val;
	return 0;
}

/* The path may be that of a script, or of a descriptor that the exec has closed. */
static bool names_file(pid_t pid, u64 address, const struct stat *file)
{
	g_autofree char *inside = NULL;
	char path[PATH_MAX] = {};
	struct stat named;

	process__read_some(pid, address, path, sizeof(path) - 1);
	inside = g_strdup_printf("/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
	return !stat(inside, &named) && named.st_dev == file->st_dev &&
	       named.st_ino == file->st_ino;
}

/* One write does it all, so a recorder that is killed leaves the code whole. */
static void write_stub(pid_t pid, u64 pc, u64 path)
{
	g_autofree char *memory = g_strdup_printf("/proc/%d/mem", pid);
	size_t size = (uintptr_t)exec_stub_end - (uintptr_t)exec_stub;
	int fd = open(memory, O_WRONLY | O_CLOEXEC);
	u8 code[MAX_STUB_SIZE];

	if (fd < 0)
		return;
	memcpy(mempcpy(code, exec_stub, size), &path, sizeof(path));
	(void)!pwrite(fd, code, size + sizeof(path), (off_t)pc);
	close(fd);
}

void repeat_exec_if_privileged(pid_t pid)
{
	g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
	struct stopped_thread thread;
	struct stat file;
	u64 path;

	if (!program__is_privileged(program, &file))
		return;
	path = address_of_path(pid);
	if (names_file(pid, path, &file) && stopped_thread__read(&thread, pid, NULL))
		write_stub(pid, thread.script.pc, path);
}
