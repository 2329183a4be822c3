# SPDX-License-Identifier: GPL-2.0-only
# libdeflate unpacks compressed DWARF three times faster than zlib. libdebuginfod is loaded on need.
PKGS += libdeflate
