// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a script that calls back into this program. It embeds LuaJIT if LUA is defined, else Python.
 */
#ifdef LUA
#include <lauxlib.h>
#include <lualib.h>
#else
#include <Python.h>
#endif

static __attribute__((noipa)) void own_work(void)
{
	for (volatile int i = 0; i < 100000; i++)
		;
}

#ifdef LUA

static int called_back(lua_State *state)
{
	own_work();
	return 0;
}

int main(void)
{
	lua_State *state = luaL_newstate();

	luaL_openlibs(state);
	lua_register(state, "back", called_back);
	return luaL_dostring(state, "while os.clock() < 0.3 do back() end");
}

#else

static PyObject *called_back(PyObject *self, PyObject *unused)
{
	own_work();
	Py_RETURN_NONE;
}

int main(void)
{
	static PyMethodDef methods[] = { { "back", called_back, METH_NOARGS }, {} };

	Py_Initialize();
	PyModule_AddFunctions(PyImport_AddModule("__main__"), methods);
	return !!PyRun_SimpleString("import time\nwhile time.process_time() < 0.3: back()");
}

#endif
