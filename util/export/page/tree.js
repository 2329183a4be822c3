// SPDX-License-Identifier: GPL-2.0-only
// Holds stacks of functions as a tree in preorder, and makes trees that lack some of the frames.

export const ROOT = 0;
export const NO_FUNCTION = -1;
// These are the flags of a function. The first two are those of enum function_flag.
export const INLINED = 1, SYNTHETIC = 4, TRUNCATED = 256;

export class Tree {
	/** @param {Int32Array} parent @param {Int32Array} callee @param {Int32Array} [end] */
	constructor(parent, callee, end = subtreeEnds(parent)) {
		this.parent = parent;
		this.callee = callee;
		this.size = parent.length;
		// This is the node after the last one under each node.
		this.end = end;
	}

	/** @param {number} node */
	path(node) {
		const callees = [];

		for (let at = node; at !== ROOT; at = this.parent[at])
			callees.push(this.callee[at]);
		return callees.reverse();
	}
}

/** @param {Int32Array} parent */
function subtreeEnds(parent) {
	const end = new Int32Array(parent.length).fill(0);

	for (let node = parent.length - 1; node >= ROOT; node--) {
		end[node] ||= node + 1;
		end[parent[node]] ||= end[node];
	}
	return end;
}

// In this tree a parent comes before its children, and no two siblings have the same function.
class GrowingTree {
	/** @param {number} capacity @param {Buffers} scratch */
	constructor(capacity, scratch) {
		this.parent = scratch.integers("parent", capacity);
		this.callee = scratch.integers("callee", capacity);
		this.sizes = scratch.integers("sizes", capacity);
		this.size = 1;
		// Most nodes have one child, so only the further ones go into the hash table.
		this.firstChild = scratch.integers("firstChild", capacity);
		this.slots = scratch.integers("slots", 2 ** Math.ceil(Math.log2(capacity * 1.25)));
	}

	/** @param {number} above @param {number} id */
	add(above, id) {
		this.parent[this.size] = above;
		this.callee[this.size] = id;
		return this.size++;
	}

	/** @param {number} above @param {number} id */
	child(above, id) {
		const { firstChild, slots, parent, callee } = this;

		firstChild[above] ||= this.add(above, id);
		if (callee[firstChild[above]] === id)
			return firstChild[above];
		for (let hash = Math.imul(Math.imul(above, 0x9e3779b1) ^ id, 0x85ebca6b) >>> 5; ; hash++) {
			const slot = hash & (slots.length - 1);

			slots[slot] ||= this.add(above, id);
			if (parent[slots[slot]] === above && callee[slots[slot]] === id)
				return slots[slot];
		}
	}

	/**
	 * Finds `id` at or above `node`, or returns ROOT. A marker such as [woken by] ends the search,
	 * because the frames above it are another thread's.
	 * @param {number} node @param {number} id @param {number[]} flags
	 */
	earlierCall(node, id, flags) {
		for (let at = node; at !== ROOT && !(flags[this.callee[at]] & SYNTHETIC); at = this.parent[at])
			if (this.callee[at] === id)
				return at;
		return ROOT;
	}

	/** @param {Int32Array} into Nodes of this tree, which are renumbered. @returns {Shape} */
	inPreorder(into) {
		const { size, parent: above, callee: ids, sizes, firstChild: place } = this;
		const [parent, callee, end] = [0, 0, 0].map(() => new Int32Array(size));

		for (let node = size - 1; node > ROOT; node--)
			sizes[above[node]] += ++sizes[node];
		place[ROOT] = ROOT;
		callee[ROOT] = NO_FUNCTION;
		// Until a node's children are all placed, its end is the place of the next one.
		end[ROOT] = 1;
		for (let node = 1; node < size; node++) {
			const placedAbove = place[above[node]], at = end[placedAbove];

			place[node] = at;
			parent[at] = placedAbove;
			callee[at] = ids[node];
			end[at] = at + 1;
			end[placedAbove] += sizes[node];
		}
		for (let node = 0; node < into.length; node++)
			into[node] = place[into[node]];
		return { tree: new Tree(parent, callee, end), into };
	}
}

/**
 * Leaves out the `dropped` nodes, whose cost goes to their callers, and merges what is then equal.
 * With `fold`, a function that is called again continues from its earlier call. Inlined code does
 * not, because it must stay under the function that has its self cost.
 * @param {Tree} tree @param {Uint8Array} dropped @param {boolean} fold @param {number[]} flags
 * @param {Buffers} scratch
 */
export function reshape({ parent, callee, end, size }, dropped, fold, flags, scratch) {
	const grown = new GrowingTree(size, scratch), into = new Int32Array(size).fill(ROOT);
	const activeUntil = scratch.integers("activeUntil", flags.length);

	for (let node = 1; node < size; node++) {
		const above = into[parent[node]], id = callee[node];

		if (dropped[node]) {
			into[node] = above;
			continue;
		}
		if (fold && node >= activeUntil[id])
			activeUntil[id] = end[node];
		else if (fold && !(flags[id] & INLINED))
			into[node] = grown.earlierCall(above, id, flags);
		into[node] ||= grown.child(above, id);
	}
	return grown.inPreorder(into);
}

/**
 * Only moves the cost of the `dropped` nodes to their callers. Nothing is merged.
 * @param {Tree} tree @param {Uint8Array} dropped @returns {Shape}
 */
export function bypass(tree, dropped) {
	const into = new Int32Array(tree.size);

	for (let node = 1; node < tree.size; node++)
		into[node] = dropped[node] ? into[tree.parent[node]] : node;
	return { tree, into };
}
