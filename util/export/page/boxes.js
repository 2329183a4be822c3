// SPDX-License-Identifier: GPL-2.0-only
// The children of a box are found when first asked for, so only what can be seen is ever built.
import { WIDTH, addCost, costAt } from "./sums.js";
import { NO_FUNCTION, ROOT } from "./tree.js";

// A box of the graph that starts from the outermost functions. It is one node of the tree.
export class Box {
	/** @param {Sums} sums @param {Box | null} parent @param {number} callee @param {number} node */
	constructor(sums, parent, callee, node) {
		this.sums = sums;
		this.parent = parent;
		this.callee = callee;
		this.node = node;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.start = 0;
		this.width = sums.total[WIDTH][node];
		/** @type {Box[] | null} */
		this.sorted = null;
	}

	// The widest child comes first.
	get children() {
		if (!this.sorted) {
			const { comparison } = this.sums.model;
			let boxes = this.split(), { start } = this;

			if (comparison?.options.leastPercent)
				boxes = boxes.filter((box) => comparison.reachesLimit(box.cost()));
			this.sorted = boxes.sort((a, b) => b.width - a.width || a.callee - b.callee);
			for (const child of this.sorted) {
				child.start = start;
				start += child.width;
			}
		}
		return this.sorted;
	}

	cost() {
		return costAt(this.sums.total, this.node);
	}

	/** @returns {Cost | null} */
	selfCost() {
		return this.parent && costAt(this.sums.self, this.node);
	}

	/** @param {Uint8Array} matches Returns the cost that has a match in this box or under it. */
	matchedCost(matches) {
		const { callee, end } = this.sums.tree, cost = this.sums.zero();

		for (let node = Math.max(this.node, 1); node < end[this.node];) {
			if (matches[callee[node]]) {
				addCost(cost, this.sums.total, node);
				node = end[node];
			} else {
				node++;
			}
		}
		return cost;
	}

	/** @returns {Box[]} */
	split() {
		const { end, callee } = this.sums.tree, widths = this.sums.total[WIDTH];
		const boxes = [];

		for (let node = this.node + 1; node < end[this.node]; node = end[node])
			if (widths[node])
				boxes.push(new Box(this.sums, this, callee[node], node));
		return boxes;
	}

	path() {
		const callees = [];

		for (let box = /** @type {Box} */ (this); box.parent; box = box.parent)
			callees.push(box.callee);
		return callees.reverse();
	}

	/** @param {number[]} path Returns the box at its end, or the last one along it that exists. */
	follow(path) {
		let box = /** @type {Box} */ (this);

		for (const callee of path) {
			const child = box.children.find((other) => other.callee === callee);

			if (!child)
				break;
			box = child;
		}
		return box;
	}
}

/**
 * The boxes of one parent share these lists. Each member is a sampled stack, the node that it has
 * in the box, and the next member of that box or -1.
 * @typedef {{ stack: Int32Array, node: Int32Array, next: Int32Array, boxOf: Int32Array }} Members
 */

// A box of the graph that starts from the innermost functions.
class InvertedBox extends Box {
	/** @param {Sums} sums @param {Box | null} parent @param {number} callee @param {Members} members */
	constructor(sums, parent, callee, members) {
		super(sums, parent, callee, ROOT);
		this.members = members;
		this.first = -1;
		this.count = 0;
	}

	cost() {
		const { stack, next } = this.members, cost = this.sums.zero();

		if (!this.parent)
			return this.sums.whole;
		for (let at = this.first; at >= 0; at = next[at])
			addCost(cost, this.sums.ending, stack[at]);
		return cost;
	}

	selfCost() {
		return null;
	}

	/** @param {Uint8Array} matches */
	matchedCost(matches) {
		if (!this.parent)
			return super.matchedCost(matches);
		const { stack, node, next } = this.members, cost = this.sums.zero();
		const under = underMatch(this.sums, matches);

		for (let at = this.first; at >= 0; at = next[at])
			if (under[node[at]])
				addCost(cost, this.sums.ending, stack[at]);
		return cost;
	}

	/** @returns {Box[]} */
	split() {
		const { callee, parent } = this.sums.tree, widths = this.sums.ending[WIDTH];
		const { stack, node, next, boxOf } = this.members, members = newMembers(this.count, boxOf);
		/** @type {InvertedBox[]} */
		const boxes = [];

		for (let at = this.first, added = 0; at >= 0; at = next[at]) {
			const caller = this.parent ? parent[node[at]] : node[at], id = callee[caller];

			if (caller === ROOT)
				continue;
			if (!boxOf[id]) {
				boxOf[id] = boxes.push(new InvertedBox(this.sums, this, id, members));
				boxes[boxes.length - 1].width = 0;
			}
			boxes[boxOf[id] - 1].add(added++, stack[at], caller);
			boxes[boxOf[id] - 1].width += widths[stack[at]];
		}
		// Numbers sort quickly, and then boxes of equal width are in order already.
		const ids = Int32Array.from(boxes.map((box) => box.callee)).sort();

		return boxes.map((_, i) => {
			const box = boxes[boxOf[ids[i]] - 1];

			boxOf[ids[i]] = 0;
			return box;
		});
	}

	/** @param {number} at @param {number} stack @param {number} node */
	add(at, stack, node) {
		this.members.stack[at] = stack;
		this.members.node[at] = node;
		this.members.next[at] = this.first;
		this.first = at;
		this.count++;
	}
}

/** @param {number} count @param {Int32Array} boxOf Scratch space, which is all zeros between uses. */
function newMembers(count, boxOf) {
	return { stack: new Int32Array(count), node: new Int32Array(count), next: new Int32Array(count), boxOf };
}

/** @param {Sums} sums @param {Uint8Array} matches Marks the nodes whose stack has a match. */
export function underMatch({ tree: { size, callee, end } }, matches) {
	const under = new Uint8Array(size);

	for (let node = 1; node < size; node = under[node] ? end[node] : node + 1)
		if (matches[callee[node]])
			under.fill(1, node, end[node]);
	return under;
}

/** @param {Sums} sums @param {boolean} inverted @returns {Box} */
export function rootBox(sums, inverted) {
	if (!inverted)
		return new Box(sums, null, NO_FUNCTION, ROOT);
	const widths = sums.ending[WIDTH], boxOf = new Int32Array(sums.model.functions.name.length);
	const members = newMembers(Math.min(widths.length, sums.rows.node.length), boxOf);
	const root = new InvertedBox(sums, null, NO_FUNCTION, members);

	for (let node = 1; node < widths.length; node++)
		if (widths[node])
			root.add(root.count, node, node);
	return root;
}
