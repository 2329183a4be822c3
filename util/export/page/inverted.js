// SPDX-License-Identifier: GPL-2.0-only
// Holds the boxes of the graph that starts from the innermost functions.
import { Box } from "./boxes.js";
import { WIDTH, addCost } from "./sums.js";
import { NO_FUNCTION, ROOT } from "./tree.js";

// The children of one box share these lists. Each member is a sampled stack, the node that it has
// in a child, and the next member of that child or -1.
class Members {
	/** @param {number} count @param {Int32Array} partOf Scratch space, all zeros between uses. */
	constructor(count, partOf) {
		this.stack = new Int32Array(count);
		this.node = new Int32Array(count);
		this.next = new Int32Array(count);
		this.partOf = partOf;
		this.count = 0;
	}

	/** @param {number} stack @param {number} node @param {number} next */
	add(stack, node, next) {
		this.stack[this.count] = stack;
		this.node[this.count] = node;
		this.next[this.count] = next;
		return this.count++;
	}
}

class InvertedBox extends Box {
	/**
	 * @param {Sums} sums @param {Box | null} parent @param {number} callee @param {Members} members
	 * @param {number} first @param {number} [width]
	 */
	constructor(sums, parent, callee, members, first, width = sums.whole[WIDTH]) {
		super(sums, parent, callee, ROOT);
		this.members = members;
		this.first = first;
		this.width = width;
	}

	/** @param {Uint8Array} [nodes] Only the members that are at one of these count. */
	cost(nodes) {
		const { stack, node, next } = this.members, { ending } = this.sums, cost = this.sums.zero();

		if (!this.parent)
			return this.sums.whole;
		for (let at = this.first; at >= 0; at = next[at])
			if (!nodes || nodes[node[at]])
				addCost(cost, ending, stack[at]);
		return cost;
	}

	selfCost() {
		return null;
	}

	/** @param {Uint8Array} matches */
	matchedCost(matches) {
		return this.parent ? this.cost(underMatch(this.sums, matches)) : super.matchedCost(matches);
	}

	/** @returns {import("./boxes.js").Parts} */
	split() {
		const { callee, parent } = this.sums.tree, ending = this.sums.ending[WIDTH];
		const { stack, node, next, partOf } = this.members;
		/** @type {number[][]} */
		const [callees, widths, firsts] = [[], [], []];
		let count = 0;

		for (let at = this.first; at >= 0; at = next[at])
			count++;
		const members = new Members(count, partOf);

		for (let at = this.first; at >= 0; at = next[at]) {
			const caller = this.parent ? parent[node[at]] : node[at], id = callee[caller];

			if (caller === ROOT)
				continue;
			if (!partOf[id]) {
				partOf[id] = callees.push(id);
				widths.push(0);
				firsts.push(-1);
			}
			const part = partOf[id] - 1;

			firsts[part] = members.add(stack[at], caller, firsts[part]);
			widths[part] += ending[stack[at]];
		}
		for (const id of callees)
			partOf[id] = 0;
		return {
			callees, widths,
			make: (i) => new InvertedBox(this.sums, this, callees[i], members, firsts[i], widths[i]),
		};
	}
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
	const widths = sums.ending[WIDTH], partOf = new Int32Array(sums.model.functions.name.length);
	const members = new Members(Math.min(widths.length, sums.rows.node.length), partOf);
	let first = -1;

	for (let node = 1; node < widths.length; node++)
		if (widths[node])
			first = members.add(node, node, first);
	return new InvertedBox(sums, null, NO_FUNCTION, members, first);
}
