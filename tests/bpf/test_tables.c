// SPDX-License-Identifier: GPL-2.0-only
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/bpf/file.h"
#include "util/bpf/tables.h"

static u32 count_entries(const struct bpf_code *code, const char *name)
{
	struct file_key key;
	int map = bpf_object__find_map_fd_by_name(code->object, name);
	u32 count = 0;

	while (!bpf_map_get_next_key(map, count ? &key : NULL, &key))
		count++;
	return count;
}

Test(bpf_tables, endless_new_files_take_bounded_memory)
{
	g_autoptr(GError) err = NULL;
	AUTO(bpf_code) *code = NULL;
	AUTO(bpf_tables) *tables = NULL;
	AUTO(keyed_file) *vdso = NULL;
	int fd = memfd_create("library", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct bytes library;

	g_setenv("XDG_CACHE_HOME", "/dev/null", true);
	code = bpf_code__load((struct bpf_needs){ 1 }, &err);
	if (!code && !getenv("CI"))
		cr_skip_test("%s", err->message);
	cr_assert(code);
	tables = bpf_tables__new(code, NULL, NULL);
	vdso = keyed_file__open_vdso(code);
	library = object__image(vdso->object)->file;
	cr_assert(file__write_all(fd, library.data, library.size));

	/* With the vDSO itself, the last ten come after the limit. */
	for (int version = 1; version < MAX_LOADED_FILES + 10; version++) {
		futimens(fd, (struct timespec[]){ { version }, { version } });
		bpf_tables__load_file(tables, path);
	}
	cr_assert_eq(count_entries(code, "files"), 10);
	cr_assert_eq(count_entries(code, "nodes"), 10);
	close(fd);
}
