// SPDX-License-Identifier: GPL-2.0-only
// Gives each thread's states over time, and its waits. Nothing here touches the page.
import { barsOf } from "./timeline.js";

/** Each state has an event, and its name is also that of a colour of the theme. */
const STATES = [["on-cpu", "running"], ["runnable", "runnable"], ["off-cpu", "blocked"]];

/** @param {number[]} threads @param {number} count Returns the indices that each thread has. */
function byThread(threads, count) {
	const lists = Array.from({ length: count }, () => /** @type {number[]} */ ([]));

	for (let index = 0; index < threads.length; index++)
		lists[threads[index]].push(index);
	return lists;
}

/**
 * A sample stands for the time before it. What does not fit in its own bar fills the earlier ones.
 * @param {Float64Array[]} states @param {number} full
 */
function spreadSamples([running, ...others], full) {
	for (let bar = running.length - 1; bar > 0; bar--) {
		const room = Math.max(0, others.reduce((left, bars) => left - bars[bar], full));

		running[bar - 1] += Math.max(0, running[bar] - room);
		running[bar] = Math.min(running[bar], room);
	}
}

export class ThreadTimes {
	/** @param {Model} model @param {Metric} shown It stands in if there is no wall time. */
	constructor(model, shown) {
		const { threads, waits } = model.data;
		const known = STATES.flatMap(([event, name]) => {
			const metric = model.metric(event);

			return metric ? [{ name, colour: name, metric }] : [];
		});
		const isClock = /^(cpu|task)-clock|cycles/.test(shown.name);

		this.data = model.data;
		this.states = (known.length ? known :
			[{ name: isClock ? "running" : shown.name, colour: "running", metric: shown }])
			.map((state) => ({ ...state, rows: byThread(state.metric.rows.thread, threads.length) }));
		this.unit = this.states[0].metric.unit;
		// A track is full at this cost for each slice.
		this.full = this.unit === "nanoseconds" ?
			model.data.sliceTime : Math.max(...model.histogram(shown, "period", "", "slice"));
		this.waits = byThread(waits.thread, threads.length);
		/** @type {Float64Array[][]} */
		this.known = [];
		/** @type {{ pid: number, thread: number }[]} A process's own line has the thread -1. */
		this.lines = [];
		threads.forEach(({ pid }, thread) => {
			if (!this.states.some(({ rows }) => rows[thread].length))
				return;
			if (this.lines[this.lines.length - 1]?.pid !== pid)
				this.lines.push({ pid, thread: -1 });
			this.lines.push({ pid, thread });
		});
	}

	/** @param {number} thread Returns its cost in each state and slice. */
	slices(thread) {
		return this.known[thread] ??= this.states.map(({ metric, rows }) => {
			const costs = new Float64Array(this.data.slices);

			for (const row of rows[thread])
				costs[metric.rows.slice[row]] += metric.rows.value[row];
			return costs;
		});
	}

	/** @param {number} thread @param {number} perBar The number of slices in a bar. */
	bars(thread, perBar) {
		const states = this.slices(thread).map((costs) => barsOf(costs, perBar));

		if (this.unit === "nanoseconds")
			spreadSamples(states, this.full * perBar);
		return states;
	}

	/** @param {number} thread @param {number} slice Returns the wait that fills most of it, or -1. */
	waitAt(thread, slice) {
		const { waits: { start, end }, sliceTime } = this.data;
		/** @param {number} wait */
		const overlap = (wait) => (wait < 0 ? 0 :
			Math.min(end[wait], (slice + 1) * sliceTime) - Math.max(start[wait], slice * sliceTime));

		return this.waits[thread].reduce((best, wait) => (overlap(wait) > overlap(best) ? wait : best), -1);
	}

	/** @param {number} thread @param {number} time @param {number} step 1 is after, and -1 before. */
	waitBeside(thread, time, step) {
		const found = this.waits[thread].filter((wait) => step * (this.data.waits.end[wait] - time) > 0);

		return found[step > 0 ? 0 : found.length - 1] ?? -1;
	}
}
