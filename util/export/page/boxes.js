// SPDX-License-Identifier: GPL-2.0-only
// The children of a box are found when first asked for, so only what can be seen is ever built.
import { WIDTH, addCost, costAt } from "./sums.js";

/**
 * A box's children, in no order. `make` builds the box of one.
 * @typedef {{ callees: number[], widths: number[], make: (index: number) => Box }} Parts
 */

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
		this.width = sums.total[WIDTH][node];
		/** @type {Parts | null} */
		this.known = null;
		/** @type {Map<number, Box> | null} */
		this.built = null;
	}

	// A child that a comparison leaves out has the width 0.
	get parts() {
		if (!this.known) {
			const { comparison } = this.sums.model, { widths, make } = this.known = this.split();

			for (let i = 0; comparison?.options.leastPercent && i < widths.length; i++)
				widths[i] *= Number(comparison.reachesLimit(make(i).cost()));
		}
		return this.known;
	}

	/** @param {number} index @returns {Box | undefined} */
	child(index) {
		if (!this.parts.widths[index])
			return undefined;
		if (!(this.built ??= new Map()).has(index))
			this.built.set(index, this.parts.make(index));
		return this.built.get(index);
	}

	/** @param {number} a @param {number} b Orders two children. The wider comes first. */
	compare(a, b) {
		const { widths, callees } = this.parts;

		return widths[b] - widths[a] || callees[a] - callees[b];
	}

	/** @param {number} least Returns the children of at least that width, and the width of the rest. */
	children(least) {
		const { widths } = this.parts, wide = [];
		let rest = 0;

		for (let i = 0; i < widths.length; i++) {
			if (widths[i] >= least)
				wide.push(i);
			else
				rest += widths[i];
		}
		return { boxes: wide.sort((a, b) => this.compare(a, b)).flatMap((i) => this.child(i) ?? []), rest };
	}

	/** @param {Box | null} box @param {number} step Returns the child beside `box`, or the first. */
	childBeside(box, step) {
		const { widths, callees } = this.parts, from = box ? callees.indexOf(box.callee) : -1;
		let best = -1;

		for (let i = 0; i < widths.length; i++)
			if ((from < 0 || step * this.compare(i, from) > 0) && (best < 0 || step * this.compare(i, best) < 0))
				best = i;
		return this.child(best);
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

	/** @returns {Parts} */
	split() {
		const { end, callee } = this.sums.tree, all = this.sums.total[WIDTH];
		/** @type {number[]} */
		const nodes = [];

		for (let node = this.node + 1; node < end[this.node]; node = end[node])
			if (all[node])
				nodes.push(node);
		return {
			callees: nodes.map((node) => callee[node]),
			widths: nodes.map((node) => all[node]),
			make: (i) => new Box(this.sums, this, callee[nodes[i]], nodes[i]),
		};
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
			const child = box.child(box.parts.callees.indexOf(callee));

			if (!child)
				break;
			box = child;
		}
		return box;
	}
}
