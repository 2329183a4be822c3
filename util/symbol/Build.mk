# SPDX-License-Identifier: GPL-2.0-only
# Capstone is loaded on need.
LIBS += -liberty
