// SPDX-License-Identifier: GPL-2.0-only
// Compares the two sides of a cost, with the same tests of noise as diff.c and spread.c.
import { SAMPLES, WIDTH } from "./sums.js";

// After its width, a cost has the samples of each side, and then the value of each run.
const FIRST_RUN = SAMPLES + 2;
const SIDES = [0, 1];

/** @param {number[]} values */
const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);
/** @param {number[]} values */
const meanOf = (values) => sumOf(values) / values.length;

/** @param {number[][]} sides @param {number} left How many runs of each side do not count. */
function standardError(sides, left) {
	const squares = sides.map((runs) => {
		const mean = meanOf(runs);

		return sumOf(runs.map((value) => (value - mean) ** 2));
	});
	const [before, after] = sides.map((runs) => runs.length - left);

	return Math.sqrt(sumOf(squares) / (before + after - 2) * (1 / before + 1 / after));
}

/** @param {number[][]} pairs @param {number} sigmas @param {number[]} means Those of all runs. */
function marginOfPairs(pairs, sigmas, [was, is]) {
	const shares = pairs.map(([before, after]) => (after - before) / (before + after || 1));
	const mean = meanOf(shares), squares = sumOf(shares.map((share) => (share - mean) ** 2));

	return (is < was ? -1 : 1) * (is - was - mean * (was + is)) +
		sigmas * (was + is) * Math.sqrt(squares / (shares.length - 1) / shares.length);
}

export class Comparison {
	/** @param {Compared} options @param {Profile} data */
	constructor(options, { metrics: [{ rows }], threads }) {
		const [before, after] = options.runs;

		this.options = options;
		this.bounds = [FIRST_RUN, FIRST_RUN + before, FIRST_RUN + before + after];
		this.weights = Array.from({ length: this.bounds[2] }, () => new Float64Array(rows.node.length));
		const sideOf = rows.thread.map((thread) => Number(threads[thread].tid >= before));

		rows.thread.forEach((thread, row) => {
			this.weights[SAMPLES + sideOf[row]][row] = rows.samples[row];
			this.weights[FIRST_RUN + threads[thread].tid][row] = rows.value[row];
		});
		this.whole = this.weights.map((column) => column.reduce((sum, value) => sum + value, 0));
		// These turn the sum of a side's runs into its mean, or into its percentage.
		this.scales = SIDES.map(
			(side) => (options.shares ? 100 / (this.sum(this.whole, side) || 1) : 1 / options.runs[side]));
		// A box has room for both sides, so that a stack that has gone is still seen.
		sideOf.forEach((side, row) => {
			this.weights[WIDTH][row] = rows.value[row] * this.scales[side];
		});
	}

	/** @param {Cost} cost @param {number} side */
	sum(cost, side) {
		let sum = 0;

		for (let field = this.bounds[side]; field < this.bounds[side + 1]; field++)
			sum += cost[field];
		return sum;
	}

	/** @param {Cost} cost @param {number} side */
	value(cost, side) {
		return this.sum(cost, side) * this.scales[side];
	}

	/** @param {Cost} cost */
	change(cost) {
		const before = this.value(cost, 0), change = this.value(cost, 1) - before;

		// Scaling may leave a rounding error between equal sides.
		return Math.abs(change) > before * 1e-14 ? change : 0;
	}

	/** @param {Cost} cost */
	reachesLimit(cost) {
		return SIDES.some((side) =>
			100 * this.sum(cost, side) / this.sum(this.whole, side) >= this.options.leastPercent);
	}

	/** @param {Cost} cost @param {number} side */
	deviation(cost, side) {
		const sum = this.sum(cost, side), samples = cost[SAMPLES + side];

		return samples && this.scales[side] *
			Math.sqrt(sum * Math.min(sum / samples, this.options.maxPeriod));
	}

	/** @param {Cost} cost Student's test, also without the greatest pair or each side's greatest run. */
	spreadMargin(cost) {
		const { shares, sigmas, trimmedSigmas, pairs } = this.options;
		const values = shares ? cost.map((value, field) => 100 * value / (this.whole[field] || 1)) : cost;
		const sides = SIDES.map(
			(side) => values.slice(this.bounds[side], this.bounds[side + 1]).sort((a, b) => a - b));

		if (pairs.length) {
			const costs = pairs.map((run) => values[FIRST_RUN + run]), means = sides.map(meanOf);
			const sorted = sides[0].map((_, pair) => costs.slice(2 * pair, 2 * pair + 2))
				.sort((a, b) => sumOf(a) - sumOf(b));

			return Math.min(marginOfPairs(sorted, sigmas, means),
				marginOfPairs(sorted.slice(0, -1), trimmedSigmas, means));
		}
		const margin = sigmas * standardError(sides, 0);

		if (!trimmedSigmas)
			return margin;
		const rest = sides.map((runs) => runs.slice(0, -1));
		const change = meanOf(sides[1]) - meanOf(sides[0]);
		const ofGreatest = (change < 0 ? -1 : 1) * (change - meanOf(rest[1]) + meanOf(rest[0]));
		const capped = rest.map((runs) => [...runs, runs[runs.length - 1]]);

		return Math.min(margin, ofGreatest + trimmedSigmas * standardError(capped, 1));
	}

	/** @param {Cost} cost */
	isNoise(cost) {
		const { noiseSigmas, sigmas } = this.options, size = Math.abs(this.change(cost));

		return size <= noiseSigmas * Math.hypot(this.deviation(cost, 0), this.deviation(cost, 1)) ||
			(sigmas > 0 && size <= this.spreadMargin(cost));
	}

	/** @param {Cost} cost Real changes rank above noise, and greater ones above lesser. */
	rank(cost) {
		const size = Math.abs(this.change(cost));

		return this.isNoise(cost) ? -1 / (1 + size) : size;
	}

	get hasNoise() {
		return this.options.noiseSigmas > 0 || this.options.sigmas > 0;
	}
}
