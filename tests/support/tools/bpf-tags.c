// SPDX-License-Identifier: GPL-2.0-only
/*
 * bpf-tags OBJECT BTF...: loads the object with each file as the kernel's types, and prints a line
 * with the tags of its programs. A tag is the kernel's hash of the relocated instructions.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>

static void print_tags(const char *path, const char *types)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = types);
	struct bpf_object *object = bpf_object__open_file(path, &options);
	struct bpf_program *program;
	struct bpf_map *map;

	if (!object)
		err(1, "%s", path);
	for (map = NULL; (map = bpf_object__next_map(object, map));)
		if (!bpf_map__max_entries(map))
			bpf_map__set_max_entries(map, 1);
	if (bpf_object__load(object))
		err(1, "loading with %s", types);
	for (program = NULL; (program = bpf_object__next_program(object, program));) {
		struct bpf_prog_info info = {};

		if (bpf_obj_get_info_by_fd(bpf_program__fd(program), &info,
					   &(__u32){ sizeof(info) }))
			err(1, "%s", bpf_program__name(program));
		for (int i = 0; i < BPF_TAG_SIZE; i++)
			printf("%02x", info.tag[i]);
		putchar(' ');
	}
	putchar('\n');
	bpf_object__close(object);
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++)
		print_tags(argv[1], argv[i]);
	return 0;
}
