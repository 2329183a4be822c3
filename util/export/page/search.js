// SPDX-License-Identifier: GPL-2.0-only
// Finds the functions that match a query, and the boxes that they have, however narrow.
import { underMatch } from "./inverted.js";
import { WIDTH } from "./sums.js";

/** @param {string} text */
export function escapePattern(text) {
	return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Case is ignored in plain text. What stands between slashes is a regular expression.
 * @param {string[]} names @param {string} query
 * @returns {{ matches?: Uint8Array, error?: string }}
 */
export function findFunctions(names, query) {
	if (!query)
		return {};
	try {
		const pattern = /^\/.+\/$/s.test(query) ?
			new RegExp(query.slice(1, -1)) : new RegExp(escapePattern(query), "i");
		const matches = new Uint8Array(names.length);

		for (let id = 0; id < names.length; id++)
			matches[id] = Number(pattern.test(names[id]));
		return { matches };
	} catch (error) {
		return { error: `Not a regular expression: ${String(error).replace(/^.*: /s, "")}` };
	}
}

// The matching boxes, the widest first. They are too many to sort at each key.
export class MatchedBoxes {
	/** @param {Sums} sums @param {boolean} inverted @param {Uint8Array} matches */
	constructor(sums, inverted, matches) {
		this.tree = sums.tree;
		this.inverted = inverted;
		this.matches = matches;
		// Each box has its width at one node, and other nodes have 0.
		this.widths = new Float64Array(sums.tree.size);
		this.count = inverted ? this.findInverted(sums) : this.find(sums);
		// These are the current box's node, and its place in the order from 1 on.
		this.current = this.position = 0;
	}

	/** @param {Sums} sums */
	find({ total, model: { comparison } }) {
		const { widths, matches, tree: { callee } } = this, all = total[WIDTH];
		const limit = comparison?.options.leastPercent ? comparison : null;
		let count = 0;

		for (let node = 1; node < widths.length; node++) {
			if (all[node] && matches[callee[node]] &&
			    (!limit || limit.reachesLimit(total.map((column) => column[node])))) {
				widths[node] = all[node];
				count++;
			}
		}
		return count;
	}

	/**
	 * Each stack leads to its innermost match. A hash of the functions on the way tells which
	 * stacks share that box, without building any.
	 * @param {Sums} sums
	 */
	findInverted(sums) {
		const { widths, matches, tree: { callee, parent } } = this;
		const under = underMatch(sums, matches), ending = sums.ending[WIDTH];
		/** @type {Map<number, number>} */
		const firstStack = new Map();

		for (let stack = 1; stack < widths.length; stack++) {
			if (!under[stack] || !ending[stack])
				continue;
			let high = 1, low = 1;

			for (let node = stack, found = 0; !found; node = parent[node]) {
				high = Math.imul(high ^ (high >>> 15) ^ callee[node], 0x9e3779b1);
				low = Math.imul(low + callee[node], 0x85ebca6b) ^ (high >>> 13);
				found = matches[callee[node]];
			}
			const hash = (high >>> 11) * 2 ** 32 + (low >>> 0), first = firstStack.get(hash);

			if (!first)
				firstStack.set(hash, stack);
			widths[first ?? stack] += ending[stack];
		}
		return firstStack.size;
	}

	/** @param {number} step 1 or -1. Moves on, around the ends, and returns the box's path. */
	advance(step) {
		const { widths, count } = this;
		/** @param {number} a @param {number} b */
		const follows = (a, b) => step * (widths[b] - widths[a] || a - b) > 0;
		const wraps = !this.position || this.position === (step > 0 ? count : 1);
		let best = 0;

		for (let node = 1; node < widths.length; node++)
			if (widths[node] && (wraps || follows(node, this.current)) && (!best || follows(best, node)))
				best = node;
		this.current = best;
		if (wraps)
			this.position = step > 0 ? 1 : count;
		else
			this.position += step;
		const path = this.tree.path(best);

		if (!this.inverted)
			return path;
		return path.reverse().slice(0, path.findIndex((id) => this.matches[id]) + 1);
	}
}
