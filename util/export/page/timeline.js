// SPDX-License-Identifier: GPL-2.0-only
// Draws cost and the live heap over time, and lets the user pick a range of slices.
import { $canvas, freshContext, hideTip, showTip, themeColour } from "./dom.js";
import { amount, duration } from "./format.js";
import { memo } from "./memo.js";

const AXIS_HEIGHT = 16;
const BAR_WIDTH = 4;
const TICK_SPACING = 110;
const KEY_STEPS = 50;

/** @param {Float64Array} slices @param {number} perBar */
export function barsOf(slices, perBar) {
	const bars = new Float64Array(Math.ceil(slices.length / perBar));

	for (let slice = 0; slice < slices.length; slice++)
		bars[Math.floor(slice / perBar)] += slices[slice];
	return bars;
}

export class Timeline {
	/** @param {Page} page */
	constructor(page) {
		const { model } = page;

		this.page = page;
		this.slices = model.data.slices;
		this.histogram = memo(model.histogram.bind(model));
		this.drags = 0;
		this.canvas = $canvas("timeline");
		this.canvas.hidden = this.slices < 2;
		this.allowDragging(this.canvas, () => page.change({ range: [] }));
		this.canvas.addEventListener("mousemove", (event) => this.hover(event));
		this.canvas.addEventListener("mouseleave", hideTip);
		new ResizeObserver(() => this.draw()).observe(this.canvas);
	}

	/** @param {MouseEvent} event @param {HTMLElement} canvas */
	sliceAt({ clientX }, canvas) {
		const { left, width } = canvas.getBoundingClientRect();

		return Math.min(Math.max(Math.floor((clientX - left) / width * this.slices), 0), this.slices - 1);
	}

	/** @param {HTMLElement} canvas @param {(event: MouseEvent) => void} click A press with no move. */
	allowDragging(canvas, click) {
		canvas.addEventListener("pointerdown", (down) => {
			const anchor = this.sliceAt(down, canvas), gesture = `drag ${this.drags++}`;
			let moved = false;
			/** @param {PointerEvent} event */
			const follow = (event) => {
				moved ||= Math.abs(event.clientX - down.clientX) > 2;
				if (moved)
					this.page.change(
						{ range: [anchor, this.sliceAt(event, canvas)].sort((a, b) => a - b) }, gesture);
				else if (event.type === "pointerup")
					click(event);
			};

			if (down.button)
				return;
			canvas.setPointerCapture(down.pointerId);
			canvas.onpointermove = canvas.onpointerup = follow;
			canvas.onlostpointercapture = () => {
				canvas.onpointermove = canvas.onpointerup = null;
			};
		});
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const { sliceTime, liveHeap } = this.page.model.data, slice = this.sliceAt(event, this.canvas);

		showTip([duration(slice * sliceTime),
			...liveHeap.length ? [`live heap ${amount(liveHeap[slice], "bytes")}`] : []], event);
	}

	/** @param {KeyboardEvent} event @returns {Record<string, () => void>} */
	keys({ shiftKey }) {
		const step = Math.ceil(this.slices / KEY_STEPS), { range } = this.page.view;
		/** @param {number} by */
		const move = (by) => this.page.change(
			{ range: range.length ? this.moved(range, by, shiftKey) : [0, step - 1] }, "range");

		return {
			ArrowLeft: () => move(-step),
			ArrowRight: () => move(step),
			Escape: () => this.page.change({ range: [] }),
		};
	}

	/** @param {number[]} range @param {number} by @param {boolean} resize */
	moved([first, last], by, resize) {
		const forward = Math.min(by, this.slices - 1 - last);

		if (resize)
			return [first, Math.max(first, last + forward)];
		return [first, last].map((slice) => slice + Math.max(forward, -first));
	}

	draw() {
		const { clientWidth: width, clientHeight: height } = this.canvas;

		if (!width)
			return;
		const context = freshContext(this.canvas);

		context.font = "11px system-ui, sans-serif";
		this.drawBars(context, width, height - AXIS_HEIGHT);
		this.drawRange(context, width, height - AXIS_HEIGHT);
		this.drawLiveHeap(context, width, height - AXIS_HEIGHT);
		this.drawAxis(context, width, height - AXIS_HEIGHT);
	}

	/** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
	drawRange(context, width, height) {
		if (!this.page.view.range.length)
			return;
		const [left, right] = this.page.view.range.map(
			(slice, isLast) => (slice + isLast) * width / this.slices);

		context.fillStyle = themeColour("page");
		context.globalAlpha = 0.7;
		context.fillRect(0, 0, left, height);
		context.fillRect(right, 0, width - right, height);
		context.globalAlpha = 1;
		context.strokeStyle = themeColour("accent");
		context.strokeRect(left + 0.5, 0.5, right - left - 1, height - 1);
	}

	/** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
	drawBars(context, width, height) {
		const { model, view } = this.page, perBar = Math.ceil(this.slices * BAR_WIDTH / width);
		const bars = barsOf(this.histogram(model.metricOf(view), view.weight, view.thread, "slice"), perBar);
		const barWidth = width * perBar / this.slices, scale = (height - 4) / (Math.max(...bars) || 1);

		context.fillStyle = themeColour("bars");
		bars.forEach((cost, bar) => context.fillRect(bar * barWidth, height, barWidth - 1, -cost * scale));
	}

	/** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
	drawLiveHeap(context, width, height) {
		const sizes = this.page.model.data.liveHeap, peak = Math.max(0, ...sizes);

		if (!peak)
			return;
		context.beginPath();
		sizes.forEach((size, slice) => {
			for (const edge of [slice, slice + 1])
				context.lineTo(edge * width / this.slices, height - size * (height - 4) / peak);
		});
		context.strokeStyle = themeColour("more");
		context.lineWidth = 1.5;
		context.stroke();
	}

	/** @param {CanvasRenderingContext2D} context @param {number} width @param {number} top */
	drawAxis(context, width, top) {
		const length = this.slices * this.page.model.data.sliceTime;
		const least = Math.max(length * TICK_SPACING / width, 1);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;

		context.fillStyle = themeColour("muted");
		for (let time = 0; time < length; time += step) {
			const x = Math.round(time / length * width);

			context.fillRect(x, top, 1, 5);
			if (x + 4 + context.measureText(duration(time)).width <= width)
				context.fillText(duration(time), x + 4, top + AXIS_HEIGHT / 2 + 1);
		}
	}
}
