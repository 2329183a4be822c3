// SPDX-License-Identifier: GPL-2.0-only
// Holds the profile, and gives the costs that a view selects. Nothing here touches the page.
import { Comparison } from "./comparison.js";
import { dropFrames, separateNativeStacks } from "./frames.js";
import { Buffers, memo } from "./memo.js";
import { Sums } from "./sums.js";
import { NO_FUNCTION, ROOT, Tree, bypass, reshape } from "./tree.js";

/** @param {Profile["nodes"]} nodes */
function treeOf(nodes) {
	const parent = new Int32Array(nodes.up), callee = new Int32Array(nodes.function);

	for (let node = 0; node < parent.length; node++)
		parent[node] = node - parent[node];
	callee[ROOT] = NO_FUNCTION;
	return new Tree(parent, callee);
}

export class Model {
	/** @param {Profile} data */
	constructor(data) {
		this.data = data;
		this.functions = data.functions;
		this.objects = data.objects;
		this.nativeStacks = data.frames ? separateNativeStacks(data) : null;
		// With lines or scripts, siblings in this tree can have the same function.
		this.tree = treeOf(data.nodes);
		this.comparison = data.comparison ? new Comparison(data.comparison, data) : null;
		this.dropped = memo(this.findDropped.bind(this));
		this.weights = memo(this.weigh.bind(this));
		this.callShape = memo((/** @type {Uint8Array} */ dropped) => this.shape(dropped, false));
		this.foldedShape = memo((/** @type {Uint8Array} */ dropped) => this.shape(dropped, true));
		this.lineShape = memo((/** @type {Uint8Array} */ dropped) => bypass(this.tree, dropped));
		this.sums = [0, 1, 2].map(() => memo(this.sum.bind(this, new Buffers())));
		this.scratch = new Buffers();
		this.unchanged = bypass(this.tree, new Uint8Array(this.tree.size));
	}

	/** @param {string} name */
	metric(name) {
		return this.data.metrics.find((metric) => metric.name === name);
	}

	/** @param {View} view */
	metricOf(view) {
		return this.metric(view.event) ?? this.data.metrics[this.data.metric];
	}

	/** @param {number} thread */
	threadKey(thread) {
		return `${this.data.threads[thread].pid}/${this.data.threads[thread].tid}`;
	}

	/** @param {string} choice As in View.thread. */
	chosenThreads(choice) {
		return Uint8Array.from(this.data.threads,
			({ pid }, id) => Number(["", `${pid}`, this.threadKey(id)].includes(choice)));
	}

	/**
	 * A row outside the chosen threads and time weighs 0.
	 * @param {Metric} metric @param {string} weight @param {string} thread @param {number[]} range
	 * @returns {Costs}
	 */
	weigh({ rows, sampled }, weight, thread, [first = 0, last = this.data.slices]) {
		if (this.comparison)
			return this.comparison.weights;
		const chosen = this.chosenThreads(thread), samples = new Float64Array(rows.samples);
		const widths = new Float64Array(sampled && weight === "samples" ? rows.samples : rows.value);

		for (let row = 0; row < widths.length; row++)
			if (rows.slice[row] < first || rows.slice[row] > last || !chosen[rows.thread[row]])
				widths[row] = samples[row] = 0;
		return [widths, samples];
	}

	/**
	 * Returns the width of each time slice, or of each thread.
	 * @param {Metric} metric @param {string} weight @param {string} thread
	 * @param {"slice" | "thread"} column
	 */
	histogram(metric, weight, thread, column) {
		const [widths] = this.weigh(metric, weight, thread, []), keys = metric.rows[column];
		const sums = new Float64Array(column === "slice" ? this.data.slices : this.data.threads.length);

		for (let row = 0; row < widths.length; row++)
			sums[keys[row]] += widths[row];
		return sums;
	}

	/** @param {number[]} functions @param {number[]} objects @param {string} frames */
	findDropped(functions, objects, frames) {
		const { size, callee } = this.tree, dropped = new Uint8Array(size);
		const hidden = new Uint8Array(this.functions.name.length);

		dropFrames(this, frames, dropped);
		if (!functions.length && !objects.length)
			return dropped;
		for (let id = 0; objects.length && id < hidden.length; id++)
			hidden[id] = Number(objects.includes(this.functions.object[id]));
		for (const id of functions)
			hidden[id] = 1;
		for (let node = 1; node < size; node++)
			dropped[node] |= hidden[callee[node]];
		return dropped;
	}

	/**
	 * Returns the functions of a stack that the view shows, the innermost first, or else all of them.
	 * @param {View} view @param {number} node
	 */
	shownStack(view, node) {
		const dropped = this.dropped(view.hide, view.hideObjects, view.frames), shown = [];

		for (let at = node; at !== ROOT; at = this.tree.parent[at])
			if (!dropped[at])
				shown.push(this.tree.callee[at]);
		return shown.length ? shown : this.tree.path(node).reverse();
	}

	/** @param {Uint8Array} dropped @param {boolean} fold */
	shape(dropped, fold) {
		if (fold || this.nativeStacks || this.data.nodes.line || dropped.includes(1))
			return reshape(this.tree, dropped, fold, this.functions.flags, this.scratch);
		return this.unchanged;
	}

	/** @param {Buffers} buffers @param {Shape} shape @param {Rows} rows @param {Costs} weights */
	sum(buffers, shape, rows, weights) {
		return new Sums(this, shape, rows, weights, buffers);
	}

	/**
	 * Only the graph folds recursion, so the totals of functions stay true. The costs of lines come
	 * from the profile's own nodes.
	 * @param {View} view @param {"graph" | "calls" | "lines"} use
	 * @returns {Sums}
	 */
	select(view, use) {
		const kind = use === "lines" ? 2 : Number(use === "graph" && view.fold);
		const shapeOf = [this.callShape, this.foldedShape, this.lineShape][kind];
		const metric = this.metricOf(view);

		return this.sums[kind](shapeOf(this.dropped(view.hide, view.hideObjects, view.frames)),
			metric.rows, this.weights(metric, view.weight, view.thread, view.range));
	}
}
