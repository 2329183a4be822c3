// SPDX-License-Identifier: GPL-2.0-only
// Puts the costs of one view into words.
import { amount, counted, duration, percent } from "./format.js";
import { SAMPLES, WIDTH } from "./sums.js";
import { INLINED, SYNTHETIC } from "./tree.js";

export class Wording {
	/** @param {Model} model @param {View} view @param {Cost} whole */
	constructor(model, view, whole) {
		this.model = model;
		this.view = view;
		this.whole = whole;
		this.metric = model.metricOf(view);
		this.bySamples = this.metric.sampled && view.weight === "samples" && !model.comparison;
	}

	/** @param {number} value */
	amount(value) {
		if (this.model.comparison?.options.shares)
			return percent(value, 100);
		return amount(value, this.bySamples ? "count" : this.metric.unit);
	}

	/** @param {number} width */
	percent(width) {
		return percent(width, this.whole[WIDTH]);
	}

	/** @param {number} change */
	change(change) {
		return `${change > 0 ? "+" : ""}${this.amount(change)}`;
	}

	/** @param {Cost} cost */
	cost(cost) {
		const { comparison } = this.model, samples = counted(cost[SAMPLES], "sample");

		if (comparison) {
			const sides = [0, 1].map((side) => this.amount(comparison.value(cost, side)));
			const noise = comparison.hasNoise && comparison.isNoise(cost) ? ", within noise" : "";

			return `${sides.join(" → ")} (${this.change(comparison.change(cost))}${noise})`;
		}
		if (!this.metric.sampled)
			return this.amount(cost[WIDTH]);
		return this.bySamples ? samples : `${this.amount(cost[WIDTH])} in ${samples}`;
	}

	/** @param {Cost} cost */
	share(cost) {
		return (this.model.comparison ? "" : `${this.percent(cost[WIDTH])} · `) + this.cost(cost);
	}

	summary() {
		const { view: { range }, model: { comparison, data }, metric, whole } = this;
		const ends = range.map((slice, isLast) => duration((slice + isLast) * data.sliceTime));
		const cost = comparison?.options.shares ? comparison.options.runs.map((runs, side) =>
			amount(comparison.sum(whole, side) / runs, metric.unit)).join(" → ") : this.cost(whole);

		return `${metric.name}: ${cost}${ends.length ? ` · ${ends.join(" to ")}` : ""}`;
	}

	// Says what the width of a box means, where the event's name does not.
	about() {
		const { comparison } = this.model;

		if (!comparison)
			return [this.metric.description, this.view.frames === "mixed" &&
				"The interpreter's own code counts for the script's lines"].filter(Boolean).join(". ");
		const { shares, runs, leastPercent } = comparison.options;

		return [
			`A box is as wide as its ${shares ? "shares of the total" : "costs"} before and after together.`,
			`Its colour is the change in its ${this.view.children || this.view.inverted ?
				"cost with all that is under it" : "self cost"}.`,
			runs[0] + runs[1] > 2 ? `Costs are means of ${runs[0]} and ${runs[1]} runs.` : "",
			leastPercent ? `What is under ${leastPercent}% on both sides is left out.` : "",
		].join(" ").trim();
	}

	/** @param {Box} box */
	name(box) {
		return box.parent ? this.model.functions.name[box.callee] : "all";
	}

	/** @param {number} id */
	position(id) {
		const { file, line } = this.model.functions, { path } = this.model.data.files[file[id]];

		return path && line[id] ? `${path}:${line[id]}` : path;
	}

	/** @param {Box} box Returns lines of text with its name, its cost and its object. */
	box(box) {
		const { functions, objects } = this.model, id = box.callee, self = box.selfCost();
		const lines = [this.name(box), this.share(box.cost())];

		if (self)
			lines.push(`self ${this.share(self)}`);
		if (box.parent && !(functions.flags[id] & SYNTHETIC))
			lines.push([objects[functions.object[id]].name, this.position(id),
				functions.flags[id] & INLINED && "inlined"].filter(Boolean).join(" · "));
		return lines;
	}

	/** @param {Box} root @param {Box} zoom @param {Uint8Array} matches */
	matched(root, zoom, matches) {
		const all = root.matchedCost(matches);

		if (zoom === root)
			return `Matched ${this.share(all)}`;
		const shown = zoom.matchedCost(matches);

		if (this.model.comparison)
			return `Matched ${this.cost(shown)} in what is shown, ${this.cost(all)} in total`;
		return `Matched ${percent(shown[WIDTH], zoom.width)} of what is shown, ` +
			`${this.percent(all[WIDTH])} of the total`;
	}
}
