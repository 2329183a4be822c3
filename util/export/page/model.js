// SPDX-License-Identifier: GPL-2.0-only
// The data that html.c wrote, and sums over it. Nothing here touches the page.

// A cost is an array of these. The last two are used only where two profiles are compared.
const VALUE = 0, SAMPLES = 1, OLD_VALUE = 2, OLD_SAMPLES = 3, FIELDS = 4;
const ROOT = 0;
const NO_FUNCTION = -1;

function addCost(into, intoIndex, from, fromIndex) {
	for (let field = 0; field < FIELDS; field++)
		into[intoIndex * FIELDS + field] += from[fromIndex * FIELDS + field];
}

function costAt(costs, index) {
	return Array.from(costs.subarray(index * FIELDS, (index + 1) * FIELDS));
}

// A comparison gives room to both sides, so that a stack that vanished is still seen.
function widthAt(costs, index = 0) {
	return costs[index * FIELDS + VALUE] + costs[index * FIELDS + OLD_VALUE];
}

class Model {
	constructor(data) {
		Object.assign(this, data);
		// Nodes are stacks of functions, in preorder.
		this.parent = Int32Array.from(data.nodes.parent);
		this.callee = Int32Array.from(data.nodes.function);
		this.size = this.parent.length;
		this.end = Int32Array.from(this.parent, (_, node) => node + 1);
		for (let node = this.size - 1; node > ROOT; node--)
			this.end[this.parent[node]] = Math.max(this.end[this.parent[node]], this.end[node]);
	}

	// Calls visit(row, cost) for the rows of the chosen event and threads.
	eachRow({ metric, weight, threads }, visit) {
		const rows = this.metrics[metric].rows;
		const values = weight === "samples" ? rows.samples : rows.value;
		const cost = new Float64Array(FIELDS);

		for (let row = 0; row < values.length; row++) {
			if (threads && !threads.has(rows.thread[row]))
				continue;
			const first = rows.old[row] ? OLD_VALUE : VALUE;

			cost.fill(0);
			cost[first] = values[row] * (rows.old[row] ? this.oldScale : 1);
			cost[first + 1] = rows.samples[row];
			visit(row, cost, rows);
		}
	}

	// The width of each time slice, or of each thread.
	histogram(filter, column, length) {
		const sums = new Float64Array(length);

		this.eachRow(filter, (row, cost, rows) => { sums[rows[column][row]] += widthAt(cost); });
		return sums;
	}

	select(filter) {
		const [first, last] = filter.range ?? [0, Infinity];

		this.self = new Float64Array(this.size * FIELDS);
		this.eachRow(filter, (row, cost, rows) => {
			if (rows.slice[row] >= first && rows.slice[row] <= last)
				addCost(this.self, rows.node[row], cost, 0);
		});
		this.total = this.self.slice();
		for (let node = this.size - 1; node > ROOT; node--)
			addCost(this.total, this.parent[node], this.total, node);
		this.whole = costAt(this.total, ROOT);
		this.sumFunctions();
	}

	// A function that recurses counts only at its outermost call.
	sumFunctions() {
		const countedUntil = new Int32Array(this.functions.length);

		this.functionSelf = new Float64Array(this.functions.length * FIELDS);
		this.functionTotal = new Float64Array(this.functions.length * FIELDS);
		for (let node = ROOT + 1; node < this.size; node++) {
			const callee = this.callee[node];

			addCost(this.functionSelf, callee, this.self, node);
			if (node >= countedUntil[callee]) {
				addCost(this.functionTotal, callee, this.total, node);
				countedUntil[callee] = this.end[node];
			}
		}
	}

	// Self widths by object.
	objectWidths() {
		const widths = new Float64Array(this.objects.length);

		this.functions.forEach((callee, id) => {
			widths[callee.object] += widthAt(this.functionSelf, id);
		});
		return widths;
	}

	// The cost of the stacks that hold a function marked in `matches`.
	matchedCost(matches) {
		const cost = [0, 0, 0, 0];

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

	// As diff_cost__is_noise() decides it.
	isNoise(cost) {
		const variance = (value, samples) => (samples ? value * value / samples : 0);
		const spread = Math.sqrt(variance(cost[VALUE], cost[SAMPLES]) +
			variance(cost[OLD_VALUE], cost[OLD_SAMPLES]));

		return Math.abs(cost[VALUE] - cost[OLD_VALUE]) <= this.noiseSigmas * spread;
	}
}

// A box of the flame graph. Its children are found when first asked for, so only what is wide
// enough to be seen is ever built.
class Box {
	constructor(model, parent, callee) {
		this.model = model;
		this.parent = parent;
		this.callee = callee;
		this.depth = parent ? parent.depth + 1 : 0;
		this.start = 0;
		this.cost = [0, 0, 0, 0];
		this.sorted = null;
	}

	get width() {
		return widthAt(this.cost);
	}

	// Widest first.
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

	// The box at the end of `path`, or as far along it as there is one.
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
		addCost(this.cost, 0, model.total, node);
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
		// Pairs: a sampled stack, and the node of it that comes next on the way out.
		this.stacks = [];
		for (let node = ROOT; !parent && node < model.size; node++)
			if (widthAt(model.self, node))
				this.add(node, node);
	}

	add(stack, next) {
		addCost(this.cost, 0, this.model.self, stack);
		if (next !== ROOT)
			this.stacks.push(stack, next);
	}

	split() {
		const { callee, parent } = this.model;
		const boxes = new Map();

		for (let i = 0; i < this.stacks.length; i += 2) {
			const node = this.stacks[i + 1];

			if (!boxes.has(callee[node]))
				boxes.set(callee[node], new BottomUpBox(this.model, this, callee[node]));
			boxes.get(callee[node]).add(this.stacks[i], parent[node]);
		}
		this.stacks = null;
		return [...boxes.values()];
	}
}
