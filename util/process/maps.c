// SPDX-License-Identifier: GPL-2.0-only
#include "util/process/maps.h"

#include <stdio.h>

bool maps__next(char **rest, struct listed_mapping *mapping)
{
	const char *line = strsep(rest, "\n");
	char mode[sizeof("rwxp")] = "";
	int path_at = 0;

	if (!line || sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			    &mapping->start, &mapping->end, mode, &mapping->offset, &mapping->major,
			    &mapping->minor, &mapping->inode, &path_at) != 7) {
		*mapping = (struct listed_mapping){};
		return false;
	}
	mapping->protection = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
			      (mode[2] == 'x' ? PROT_EXEC : 0);
	mapping->flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->path = line + path_at;
	return true;
}

char *maps__link(pid_t pid, u64 start, u64 end)
{
	return g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
}
