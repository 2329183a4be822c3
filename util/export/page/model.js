// SPDX-License-Identifier: GPL-2.0-only
// Holds the data that html.c wrote, and adds it up. Nothing here touches the page.

// A cost is an array of these. The last two are used only where two profiles are compared.
const VALUE = 0, SAMPLES = 1, OLD_VALUE = 2, OLD_SAMPLES = 3, FIELDS = 4;
// Costs are whole numbers, unless they were scaled to compare shares.
const ROUNDING = 0.5;
const ROOT = 0;
const NO_FUNCTION = -1;

function newCosts(count) {
	return new Float64Array(count * FIELDS);
}

function addCost(into, intoIndex, from, fromIndex) {
	const i = intoIndex * FIELDS, j = fromIndex * FIELDS;

	into[i + VALUE] += from[j + VALUE];
	into[i + SAMPLES] += from[j + SAMPLES];
	into[i + OLD_VALUE] += from[j + OLD_VALUE];
	into[i + OLD_SAMPLES] += from[j + OLD_SAMPLES];
}

function costAt(costs, index) {
	return costs.slice(index * FIELDS, (index + 1) * FIELDS);
}

// A comparison gives room to both sides, so that a stack that vanished is still seen.
function widthAt(costs, index = 0) {
	return costs[index * FIELDS + VALUE] + costs[index * FIELDS + OLD_VALUE];
}

class Model {
	constructor(data) {
		Object.assign(this, data);
		// Nodes are stacks of functions, in preorder.
		this.parent = new Int32Array(data.nodes.parent);
		this.callee = new Int32Array(data.nodes.function);
		this.size = this.parent.length;
		this.objectOf = this.callee.map((id) => this.functions[id]?.object);
		// A sample counts in `ending` at its innermost node, and in `self` at the node that holds its
		// machine code. The two differ for inlined code.
		this.ending = newCosts(this.size);
		this.self = newCosts(this.size);
		this.total = newCosts(this.size);
		// Each object has the width of its self cost.
		this.objectWidths = new Float64Array(this.objects.length);
		this.end = this.parent.map((_, node) => node + 1);
		for (let node = this.size - 1; node > ROOT; node--)
			this.end[this.parent[node]] = Math.max(this.end[this.parent[node]], this.end[node]);
	}

	// Weighs each row of the chosen event. A row outside the chosen threads and time weighs 0.
	weigh({ metric, weight, threads, range }) {
		const { rows } = this.metrics[metric];
		const [first, last] = range ?? [0, this.slices];
		const weights = new Float64Array(weight === "samples" ? rows.samples : rows.value);
		const chosen = new Uint8Array(weights.length);

		for (let row = 0; row < weights.length; row++) {
			chosen[row] = rows.slice[row] >= first && rows.slice[row] <= last &&
				(!threads || threads.has(rows.thread[row]));
			weights[row] *= chosen[row] * (rows.old[row] ? this.oldScale : 1);
		}
		return { rows, weights, chosen };
	}

	// Returns the width of each time slice, or of each thread, whatever the range.
	histogram(filter, column, length) {
		const { rows, weights } = this.weigh({ ...filter, range: null });
		const keys = rows[column], sums = new Float64Array(length);

		for (let row = 0; row < weights.length; row++)
			sums[keys[row]] += weights[row];
		return sums;
	}

	select(filter) {
		const { rows, weights, chosen } = this.weigh(filter);
		const { ending, self, total, parent, objectOf, objectWidths } = this;
		const add = (costs, node, row) => {
			const side = node * FIELDS + rows.old[row] * OLD_VALUE;

			costs[side + VALUE] += weights[row];
			costs[side + SAMPLES] += chosen[row] * rows.samples[row];
		};

		ending.fill(0);
		self.fill(0);
		objectWidths.fill(0);
		for (let row = 0; row < weights.length; row++) {
			add(ending, rows.node[row], row);
			add(self, rows.host[row], row);
			objectWidths[objectOf[rows.host[row]]] += weights[row];
		}
		total.set(ending);
		for (let node = this.size - 1; node > ROOT; node--)
			addCost(total, parent[node], total, node);
		this.whole = costAt(total, ROOT);
	}

	// Fills functionSelf and functionTotal. A function that recurses counts at its outermost call.
	sumFunctions() {
		const { self, total, callee, end } = this;
		const countedUntil = new Int32Array(this.functions.length);
		const functionSelf = newCosts(this.functions.length);
		const functionTotal = newCosts(this.functions.length);

		for (let node = ROOT + 1; node < end.length; node++) {
			addCost(functionSelf, callee[node], self, node);
			if (node >= countedUntil[callee[node]]) {
				addCost(functionTotal, callee[node], total, node);
				countedUntil[callee[node]] = end[node];
			}
		}
		Object.assign(this, { functionSelf, functionTotal });
	}

	cutWidth() {
		const roots = new TopDownBox(this).children;

		return roots.find(({ callee }) => this.functions[callee].truncated)?.width ?? 0;
	}

	// Returns the cost of the stacks that hold a function marked in `matches`.
	matchedCost(matches) {
		const cost = newCosts(1);

		for (let node = ROOT + 1; node < this.size;) {
			if (matches[this.callee[node]]) {
				addCost(cost, 0, this.total, node);
				node = this.end[node];
			} else {
				node++;
			}
		}
		return cost;
	}

	// This is the same test as in compare_costs() of diff.c.
	isNoise(cost) {
		const variance = (value, samples) => (samples ? value * Math.min(value / samples, this.maxPeriod) : 0);
		const spread = Math.sqrt(variance(cost[VALUE], cost[SAMPLES]) +
			variance(cost[OLD_VALUE], cost[OLD_SAMPLES]));

		return Math.abs(cost[VALUE] - cost[OLD_VALUE]) <= this.noiseSigmas * spread + ROUNDING;
	}
}

// The children of a box in the flame graph are found when first asked for, so only what is wide
// enough to be seen is ever built.
class Box {
	constructor(model, parent, callee) {
		this.model = model;
		this.parent = parent;
		this.callee = callee;
		this.depth = parent ? parent.depth + 1 : 0;
		this.start = 0;
		this.width = 0;
		this.sorted = null;
	}

	// The widest child comes first.
	get children() {
		if (!this.sorted) {
			let start = this.start;

			this.sorted = this.split().sort((a, b) => b.width - a.width || a.callee - b.callee);
			for (const child of this.sorted) {
				child.start = start;
				start += child.width;
			}
		}
		return this.sorted;
	}

	path() {
		const callees = [];

		for (let box = this; box.parent; box = box.parent)
			callees.push(box.callee);
		return callees.reverse();
	}

	// Returns the box at the end of `path`, or the last one along it that exists.
	follow(path) {
		let box = this;

		for (const callee of path) {
			const child = box.children.find((other) => other.callee === callee);

			if (!child)
				break;
			box = child;
		}
		return box;
	}
}

class TopDownBox extends Box {
	constructor(model, parent = null, node = ROOT) {
		super(model, parent, parent ? model.callee[node] : NO_FUNCTION);
		this.node = node;
		this.width = widthAt(model.total, node);
	}

	get cost() {
		return costAt(this.model.total, this.node);
	}

	split() {
		const { end, total } = this.model;
		const boxes = [];

		for (let node = this.node + 1; node < end[this.node]; node = end[node])
			if (widthAt(total, node))
				boxes.push(new TopDownBox(this.model, this, node));
		return boxes;
	}
}

class BottomUpBox extends Box {
	constructor(model, parent = null, callee = NO_FUNCTION) {
		super(model, parent, callee);
		// This holds pairs of a sampled stack and its next node towards the root.
		this.stacks = [];
		for (let node = ROOT; !parent && node < model.size; node++)
			if (widthAt(model.ending, node))
				this.add(node, node);
	}

	add(stack, next) {
		this.width += widthAt(this.model.ending, stack);
		this.stacks.push(stack, next);
	}

	get cost() {
		const cost = newCosts(1);

		for (let i = 0; i < this.stacks.length; i += 2)
			addCost(cost, 0, this.model.ending, this.stacks[i]);
		return cost;
	}

	split() {
		const { callee, parent } = this.model;
		const boxes = new Map();

		for (let i = 0; i < this.stacks.length; i += 2) {
			const node = this.stacks[i + 1];

			if (node === ROOT)
				continue;
			if (!boxes.has(callee[node]))
				boxes.set(callee[node], new BottomUpBox(this.model, this, callee[node]));
			boxes.get(callee[node]).add(this.stacks[i], parent[node]);
		}
		return [...boxes.values()];
	}
}
