// SPDX-License-Identifier: GPL-2.0-only
/* Defines the Node class. A call tree is expanded as its nodes are visited. */
#include "util/python/module/module.h"

#include "util/analyze/graph/call-tree.h"

/* All nodes of one tree share this through a GRcBox. */
struct shared_tree {
	struct python_profile *owner;
	struct slice *slice;
	struct forest *forest;
	struct keys *keys;
	struct call_tree *tree;
};

struct python_node {
	PyObject_HEAD
	struct shared_tree *shared;
	u32 index;
};

static void clear_shared(void *box)
{
	struct shared_tree *shared = box;

	g_clear_pointer(&shared->tree, call_tree__free);
	g_clear_pointer(&shared->keys, keys__free);
	g_clear_pointer(&shared->forest, forest__free);
	g_clear_pointer(&shared->slice, slice__free);
	Py_DECREF(shared->owner);
}

static PyObject *make_node(struct shared_tree *shared, u32 index)
{
	struct python_node *node = module__instance(module__of(shared->owner), CLASS_NODE, 0);

	if (node) {
		node->shared = g_rc_box_acquire(shared);
		node->index = index;
	}
	return (PyObject *)node;
}

static void dealloc(struct python_node *self)
{
	g_rc_box_release_full(self->shared, clear_shared);
	module__free_instance(self);
}

static PyObject *make_root(struct shared_tree *shared, const char *event,
			   const struct tree_options *options)
{
	g_autoptr(GError) err = NULL;

	shared->slice = python_profile__slice(shared->owner, event, SLICE_STACKS);
	if (!shared->slice)
		return NULL;
	shared->forest = forest__new(shared->slice, &err);
	if (shared->forest)
		shared->keys = keys__new(shared->owner->profile, KEY_FUNCTION, &err);
	if (shared->keys)
		shared->tree = call_tree__new(shared->forest, shared->keys, options, &err);
	if (!shared->tree || !call_tree__expand(shared->tree, TREE_ROOT, &err))
		return module__raise(module__of(shared->owner), err);
	/* A function's tree starts at the function, unless that has no cost. */
	if (options->function != NO_ID && shared->tree->nodes.at[TREE_ROOT].nr_children)
		return make_node(shared, shared->tree->nodes.at[TREE_ROOT].first_child);
	return make_node(shared, TREE_ROOT);
}

PyObject *python_profile__tree(struct python_profile *self, PyObject *args, PyObject *kwargs)
{
	struct tree_options options = { .function = NO_ID };
	PyObject *function = Py_None, *root;
	struct shared_tree *shared;
	const char *event = NULL;
	int bottom_up = false;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|Oz$p",
					 (char *[]){ "function", "event", "bottom_up", NULL },
					 &function, &event, &bottom_up) ||
	    (function != Py_None &&
	     (options.function = python_profile__find_function(self, function)) == NO_ID))
		return NULL;
	options.bottom_up = bottom_up;
	shared = g_rc_box_new0(struct shared_tree);
	shared->owner = (struct python_profile *)Py_NewRef(self);
	root = make_root(shared, event, &options);
	g_rc_box_release_full(shared, clear_shared);
	return root;
}

static struct tree_node node_of(const struct python_node *self)
{
	return self->shared->tree->nodes.at[self->index];
}

static PyObject *get_function(struct python_node *self, void *unused)
{
	return self->index == TREE_ROOT ?
		       Py_NewRef(Py_None) :
		       python_profile__function(self->shared->owner, node_of(self).key);
}

static PyObject *get_number(struct python_node *self, void *offset)
{
	struct tree_node node = node_of(self);

	return PyLong_FromUnsignedLongLong(G_STRUCT_MEMBER(u64, &node, (size_t)offset));
}

static PyObject *get_children(struct python_node *self, void *unused)
{
	g_autoptr(PyObject) children = NULL;
	g_autoptr(GError) err = NULL;

	if (!call_tree__expand(self->shared->tree, self->index, &err))
		return module__raise(module__of(self), err);
	children = PyList_New(0);
	for (u32 i = 0; children && i < node_of(self).nr_children; i++)
		if (!python__append(children,
				    make_node(self->shared, node_of(self).first_child + i)))
			return NULL;
	return g_steal_pointer(&children);
}

static const PyGetSetDef attributes[] = {
	{ "function", (getter)get_function, NULL, "None in the root of everything." },
	{ "value", (getter)get_number, NULL, "The cost of this node and all below it.",
	  (void *)offsetof(struct tree_node, total.value) },
	{ "samples", (getter)get_number, NULL, "The same in samples.",
	  (void *)offsetof(struct tree_node, total.samples) },
	{ "self", (getter)get_number, NULL, "The part of `value` that no child has.",
	  (void *)offsetof(struct tree_node, ending.value) },
	{ "children", (getter)get_children, NULL, "Callees, or callers; the costliest first." },
	{},
};

const PyType_Spec node_spec = {
	.name = "perfsf.Node",
	.basicsize = sizeof(struct python_node),
	.flags = SEALED_CLASS,
	.slots =
		(PyType_Slot[]){
			{ Py_tp_doc, "A function on one path of a call tree." },
			{ Py_tp_dealloc, dealloc },
			{ Py_tp_repr, python__describe },
			{ Py_tp_getset, (void *)attributes },
			{},
		},
};
