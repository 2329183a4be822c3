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

/** @param {Float64Array} sums @param {Int32Array} parent */
function addToCallers(sums, parent) {
	for (let node = sums.length - 1; node > ROOT; node--)
		sums[parent[node]] += sums[node];
	return sums;
}

export class Sums {
	/**
	 * @param {Model} model @param {Shape} shape @param {Rows} rows @param {Costs} weights
	 * @param {Buffers} buffers The sums that had them before are no longer valid.
	 */
	constructor(model, shape, rows, weights, buffers) {
		this.model = model;
		this.shape = shape;
		this.tree = shape.tree;
		this.rows = rows;
		this.weights = weights;
		this.buffers = buffers;
		this.total = this.byNode("total", rows.node).map((sums) => addToCallers(sums, shape.tree.parent));
		this.whole = costAt(this.total, ROOT);
		/** @type {{ self?: Costs, ending?: Costs, functions?: { self: Costs, total: Costs } }} */
		this.known = {};
	}

	// A sample counts in `ending` at its innermost node, and in `self` at the node that holds its
	// machine code or chose to wait.
	get ending() {
		return this.known.ending ??= this.byNode("ending", this.rows.node);
	}

	get self() {
		return this.known.self ??= this.byNode("self", this.rows.host);
	}

	get functions() {
		return this.known.functions ??= {
			self: this.weights.map((column) => this.selfByFunction(column)),
			total: this.total.map((column) => this.totalByFunction(column)),
		};
	}

	/** @param {string} name @param {number[]} nodes The node of each row. */
	byNode(name, nodes) {
		const { tree, into } = this.shape;

		return this.weights.map((weights, field) => {
			const sums = this.buffers.reals(name + field, tree.size);

			for (let row = 0; row < weights.length; row++)
				sums[into[nodes[row]]] += weights[row];
			return sums;
		});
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
		const { host } = this.rows, { into } = this.shape, { callee } = this.tree;
		const weights = this.weights[WIDTH], widths = new Float64Array(objects.length);

		for (let row = 0; row < weights.length; row++)
			if (into[host[row]] !== ROOT)
				widths[functions.object[callee[into[host[row]]]]] += weights[row];
		return widths;
	}

	/**
	 * Sums the costs of nodes by a key. Under recursion, a sample counts once for each key.
	 * @template Key
	 * @param {(node: number) => Key | undefined} keyOf
	 * @param {number[]} nodes They are in preorder.
	 */
	group(nodes, keyOf) {
		/** @type {Map<Key, { total: Cost, until: number }>} */
		const groups = new Map();
		const widths = this.total[WIDTH];

		for (const node of nodes) {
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
	nodesOf(id) {
		const { callee } = this.tree, nodes = [];

		for (let node = callee.indexOf(id); node >= 0; node = callee.indexOf(id, node + 1))
			nodes.push(node);
		return nodes;
	}

	/** @param {number} id */
	callers(id) {
		const { callee, parent } = this.tree;

		return this.group(this.nodesOf(id), (node) => (parent[node] === ROOT ? undefined : callee[parent[node]]));
	}

	/** @param {number} id */
	callees(id) {
		const { callee, parent } = this.tree, nodes = [];

		for (let node = 1; node < parent.length; node++)
			if (callee[parent[node]] === id)
				nodes.push(node);
		return this.group(nodes, (node) => callee[node]);
	}
}
