# SPDX-License-Identifier: GPL-2.0-only
# Capstone and Zydis are loaded on need.
LIBS += -liberty
