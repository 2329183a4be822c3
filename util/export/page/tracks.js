// SPDX-License-Identifier: GPL-2.0-only
// Draws a track for each thread, under its process, and leads from a wait to its waker.
import { $, $canvas, freshContext, hideTip, scrollIntoView, showTip, themeColour } from "./dom.js";
import { amount, duration } from "./format.js";
import { memo } from "./memo.js";
import { ThreadTimes } from "./thread-times.js";

const TRACK_HEIGHT = 26, TRACK_LABEL = 15, TRACK_BAR = 10;

export class Tracks {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.data = page.model.data;
		this.timesOf = memo((/** @type {Metric} */ metric) => new ThreadTimes(page.model, metric));
		// The keys move this line and this time.
		this.line = 0;
		this.time = -1;
		this.view = $("tracks");
		this.canvas = $canvas("track-canvas");
		page.timeline.allowDragging(this.canvas, (event) => this.click(event));
		this.canvas.addEventListener("mousemove", (event) => this.hover(event));
		this.canvas.addEventListener("mouseleave", hideTip);
		for (const type of ["scroll", "focus", "blur"])
			this.view.addEventListener(type, () => this.draw());
		new ResizeObserver(() => this.draw()).observe(this.view);
	}

	get times() {
		return this.timesOf(this.page.model.metricOf(this.page.view));
	}

	/** @param {number} thread */
	lineOf(thread) {
		return thread < 0 ? -1 : this.times.lines.findIndex((line) => line.thread === thread);
	}

	/** @param {MouseEvent} event */
	pointAt(event) {
		const y = event.clientY - this.canvas.getBoundingClientRect().top + this.view.scrollTop;
		const line = Math.floor(y / TRACK_HEIGHT), thread = this.times.lines[line]?.thread ?? -1;
		const onBar = thread >= 0 && y % TRACK_HEIGHT >= TRACK_LABEL - 2;
		const slice = this.page.timeline.sliceAt(event, this.canvas);

		return { line, wait: onBar ? this.times.waitAt(thread, slice) : -1 };
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const { line, wait } = this.pointAt(event);

		showTip(wait >= 0 ? this.describeWait(wait) : this.describeLine(line), event);
	}

	/** @param {MouseEvent} event */
	click(event) {
		const { line, wait } = this.pointAt(event);

		if (!this.times.lines[line])
			return;
		this.line = line;
		if (wait >= 0)
			this.selectWait(wait);
		else
			this.choose();
	}

	/** @param {number} line */
	keyOf(line) {
		const { pid, thread } = this.times.lines[line];

		return thread < 0 ? `${pid}` : this.page.model.threadKey(thread);
	}

	// Shows only the current line's thread or process, or all again.
	choose() {
		const key = this.keyOf(this.line);

		this.page.change({ thread: key === this.page.view.thread ? "" : key });
	}

	/** @param {number} wait */
	selectWait(wait) {
		if (wait < 0)
			return;
		this.time = this.data.waits.end[wait];
		this.page.change({ wait, panel: true }, "wait");
	}

	/** @param {number} line */
	moveTo(line) {
		this.line = Math.max(0, Math.min(line, this.times.lines.length - 1));
		scrollIntoView(this.view, this.line * TRACK_HEIGHT, TRACK_HEIGHT);
		this.draw();
		$("status").textContent = this.describeLine(this.line).join(" — ");
	}

	// Shows what the waker did during the wait. A timer has no thread, but it has a stack.
	goToWaker() {
		const { view: { wait }, model } = this.page, { waits, sliceTime } = this.data;

		if (wait < 0 || waits.wakerThread[wait] < 0)
			return;
		const line = this.lineOf(waits.wakerThread[wait]);

		this.page.change({
			event: line >= 0 && model.metric("wall") ? "wall" : "waker",
			thread: model.threadKey(waits.wakerThread[wait]),
			range: [waits.start[wait], waits.end[wait]].map((time) => Math.floor(time / sliceTime)),
			zoom: [],
			tracks: true,
		});
		this.time = waits.end[wait];
		if (line >= 0)
			this.moveTo(line);
	}

	/** @returns {Record<string, () => void>} */
	get keys() {
		const thread = this.times.lines[this.line]?.thread ?? -1;
		/** @param {number} step */
		const move = (step) => thread >= 0 && this.selectWait(this.times.waitBeside(thread, this.time, step));
		/** @param {number} step */
		const leave = (step) => {
			this.time = -1;
			this.moveTo(this.line + step);
		};

		return {
			ArrowUp: () => leave(-1),
			ArrowDown: () => leave(1),
			ArrowLeft: () => move(-1),
			ArrowRight: () => move(1),
			Enter: () => this.times.lines[this.line] && this.choose(),
			Escape: () => this.page.change({ thread: "", wait: -1 }),
		};
	}

	/** @param {number} line Returns its name, and a thread's time in each state within the range. */
	describeLine(line) {
		const { times } = this, [first = 0, last = this.data.slices] = this.page.view.range;

		if (!times.lines[line])
			return [];
		const { pid, thread } = times.lines[line];

		if (thread < 0)
			return [`${this.data.threads[times.lines[line + 1].thread].process} (pid ${pid})`];
		return [this.data.threads[thread].name, times.slices(thread).map((costs, state) => {
			const sum = costs.subarray(first, last + 1).reduce((a, b) => a + b, 0);

			return `${times.states[state].name} ${amount(sum, times.unit)}`;
		}).join(" · ")];
	}

	/** @param {number} wait */
	describeWait(wait) {
		const { waits, threads } = this.data, { start, end } = waits;
		const { model, view } = this.page;
		/** @param {number} host */
		const nameAt = (host) => model.functions.name[model.shownStack(view, host)[0]] ?? "[unknown]";
		// The text names the waker's function among all frames.
		const waker = waits.waker[wait].replace(/(\(tid \d+\) in ).*/s, (whole, thread) =>
			(waits.wakerHost[wait] < 0 ? whole : thread + nameAt(waits.wakerHost[wait])));

		return [threads[waits.thread[wait]].name,
			`blocked for ${duration(end[wait] - start[wait])} in ` +
				`${nameAt(waits.host[wait])}, from ${duration(start[wait])} on`,
			`woken by ${waker || "[unknown]"}`];
	}

	draw() {
		if (this.view.hidden)
			return;
		const { lines } = this.times;

		$("track-extent").style.height = `${lines.length * TRACK_HEIGHT}px`;
		const { clientWidth: width, clientHeight: height, scrollTop: top } = this.view;
		const first = Math.floor(top / TRACK_HEIGHT);
		const end = Math.min(lines.length, (top + height) / TRACK_HEIGHT);

		this.canvas.style.height = `${height}px`;
		const context = freshContext(this.canvas);

		context.translate(0, -top);
		for (let line = first; line < end; line++)
			this.drawBars(context, line, width);
		this.page.timeline.drawRange(context, width, lines.length * TRACK_HEIGHT);
		for (let line = first; line < end; line++)
			this.drawLabel(context, line, width);
		if (this.page.view.wait >= 0)
			this.drawWait(context, this.page.view.wait, width);
	}

	/** @param {CanvasRenderingContext2D} context @param {number} line @param {number} width */
	drawBars(context, line, width) {
		const { times } = this, { thread } = times.lines[line];

		if (thread < 0)
			return;
		const perBar = Math.ceil(2 * this.data.slices / width), barWidth = width * perBar / this.data.slices;
		const states = times.bars(thread, perBar);
		const scales = states[0].map((_, bar) =>
			TRACK_BAR / Math.max(times.full * perBar, states.reduce((sum, bars) => sum + bars[bar], 0)));
		const tops = scales.map(() => line * TRACK_HEIGHT + TRACK_LABEL + TRACK_BAR);

		states.forEach((bars, state) => {
			context.fillStyle = themeColour(times.states[state].colour);
			bars.forEach((cost, bar) => {
				const x = Math.round(bar * barWidth), height = cost * scales[bar];

				if (cost)
					context.fillRect(x, tops[bar] -= height, Math.round((bar + 1) * barWidth) - x, height);
			});
		});
	}

	/** @param {CanvasRenderingContext2D} context @param {number} line @param {number} width */
	drawLabel(context, line, width) {
		const [name, times] = this.describeLine(line), y = line * TRACK_HEIGHT;
		const isChosen = this.keyOf(line) === this.page.view.thread;
		const middle = y + (times ? TRACK_LABEL / 2 + 1 : TRACK_HEIGHT / 2 + 2), x = times ? 12 : 2;

		context.font = `${times && !isChosen ? "" : "bold "}11px system-ui, sans-serif`;
		context.fillStyle = themeColour(isChosen ? "accent" : "text");
		context.fillText(name, x, middle);
		context.fillStyle = themeColour("muted");
		const after = x + context.measureText(name).width + 12;

		context.font = "11px system-ui, sans-serif";
		context.fillText(times ?? "", after, middle);
		context.strokeStyle = themeColour("accent");
		if (line === this.line && document.activeElement === this.view)
			context.strokeRect(0.5, y + 0.5, width - 1, TRACK_HEIGHT - 1);
	}

	/** @param {CanvasRenderingContext2D} context @param {number} wait @param {number} width */
	drawWait(context, wait, width) {
		const { waits, slices, sliceTime } = this.data;
		const [left, right] = [waits.start, waits.end].map((times) => times[wait] / slices / sliceTime * width);
		const [own, waker] = [waits.thread, waits.wakerThread].map((threads) => this.lineOf(threads[wait]));
		/** @param {number} line */
		const topOf = (line) => line * TRACK_HEIGHT + TRACK_LABEL;

		context.strokeStyle = context.fillStyle = themeColour("text");
		context.lineWidth = 2;
		context.strokeRect(left, topOf(own), right - left, TRACK_BAR);
		if (waker < 0)
			return;
		context.fillRect(right - 1, topOf(own) + TRACK_BAR / 2, 2, topOf(waker) - topOf(own));
		context.beginPath();
		context.arc(right, topOf(waker) + TRACK_BAR / 2, 4, 0, 2 * Math.PI);
		context.fill();
	}
}
