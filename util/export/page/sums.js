// SPDX-License-Identifier: GPL-2.0-only
// Adds the costs of the chosen rows up, by node, by function and by call.
import { ROOT } from "./tree.js";

// These are the first fields of a cost. A comparison has more.
export const WIDTH = 0, SAMPLES = 1;

/** @param {Costs} costs @param {number} index @returns {Cost} */
export function costAt(costs, index) {
	return costs.map((column) => column[index]);
}

/** @param {Cost} cost @param {Costs} costs @param {number} index */
export function addCost(cost, costs, index) {
	for (let field = 0; field < costs.length; field++)
		cost[field] += costs[field][index];
}

/** @param {Float64Array} weights @param {number[]} nodes @param {Shape} shape */
function byNode(weights, nodes, { tree, into }) {
	const sums = new Float64Array(tree.size);

	for (let row = 0; row < weights.length; row++)
		sums[into[nodes[row]]] += weights[row];
	return sums;
}

/** @param {Float64Array} sums @param {Int32Array} parent */
function addToCallers(sums, parent) {
	for (let node = sums.length - 1; node > ROOT; node--)
		sums[parent[node]] += sums[node];
	return sums;
}

export class Sums {
	/** @param {Model} model @param {Shape} shape @param {Rows} rows @param {Costs} weights */
	constructor(model, shape, rows, weights) {
		this.model = model;
		this.shape = shape;
		this.tree = shape.tree;
		this.rows = rows;
		this.weights = weights;
		this.total = weights.map(
			(column) => addToCallers(byNode(column, rows.node, shape), shape.tree.parent));
		this.whole = costAt(this.total, ROOT);
		/** @type {{ self?: Costs, ending?: Costs, functions?: { self: Costs, total: Costs } }} */
		this.known = {};
	}

	// A sample counts in `ending` at its innermost node, and in `self` at the node that holds its
	// machine code or chose to wait.
	get ending() {
		return this.known.ending ??= this.weights.map((of) => byNode(of, this.rows.node, this.shape));
	}

	get self() {
		return this.known.self ??= this.weights.map((of) => byNode(of, this.rows.host, this.shape));
	}

	get functions() {
		return this.known.functions ??= {
			self: this.weights.map((column) => this.selfByFunction(column)),
			total: this.total.map((column) => this.totalByFunction(column)),
		};
	}

	zero() {
		return this.weights.map(() => 0);
	}

	/** @param {Float64Array} weights */
	selfByFunction(weights) {
		const sums = new Float64Array(this.model.functions.name.length);
		const { host } = this.rows, { into } = this.shape, { callee } = this.tree;

		for (let row = 0; row < weights.length; row++)
			if (into[host[row]] !== ROOT)
				sums[callee[into[host[row]]]] += weights[row];
		return sums;
	}

	/** @param {Float64Array} total A function that recurses counts at its outermost call. */
	totalByFunction(total) {
		const sums = new Float64Array(this.model.functions.name.length);
		const countedUntil = new Int32Array(sums.length), { callee, end } = this.tree;

		for (let node = 1; node < total.length; node++) {
			if (node >= countedUntil[callee[node]]) {
				sums[callee[node]] += total[node];
				countedUntil[callee[node]] = end[node];
			}
		}
		return sums;
	}

	// Each object has the width of its self cost.
	objectWidths() {
		const { objects, functions } = this.model;
		const own = this.selfByFunction(this.weights[WIDTH]), widths = new Float64Array(objects.length);

		for (let id = 0; id < own.length; id++)
			widths[functions.object[id]] += own[id];
		return widths;
	}

	/**
	 * Sums the costs of nodes by a key. Under recursion, a sample counts once for each key.
	 * @template Key
	 * @param {(node: number) => Key | undefined} keyOf
	 */
	group(keyOf) {
		/** @type {Map<Key, { total: Cost, until: number }>} */
		const groups = new Map();
		const widths = this.total[WIDTH];

		for (let node = 1; node < widths.length; node++) {
			const key = widths[node] ? keyOf(node) : undefined;

			if (key === undefined)
				continue;
			let group = groups.get(key);

			if (!group)
				groups.set(key, group = { total: this.zero(), until: 0 });
			if (node >= group.until) {
				addCost(group.total, this.total, node);
				group.until = this.tree.end[node];
			}
		}
		return groups;
	}

	/** @param {number} id */
	callers(id) {
		const { callee, parent } = this.tree;

		return this.group((node) =>
			(callee[node] === id && parent[node] !== ROOT ? callee[parent[node]] : undefined));
	}

	/** @param {number} id */
	callees(id) {
		const { callee, parent } = this.tree;

		return this.group((node) => (callee[parent[node]] === id ? callee[node] : undefined));
	}
}
