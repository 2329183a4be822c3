/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds text files into the program. The object's make rule must list them as prerequisites. */
#ifndef PERFSF_BASE_EMBED_H
#define PERFSF_BASE_EMBED_H

#define EMBEDDED_FILE(path) ".incbin \"" path "\"\n"
/* Defines the string @symbol, which holds @files, a run of EMBEDDED_FILE(). */
#define EMBED(symbol, files)                                                                       \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection");              \
	extern const char symbol[] __attribute__((visibility("hidden")))

#endif
