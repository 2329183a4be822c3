// SPDX-License-Identifier: GPL-2.0-only
// Draws cost over time, and lets the user pick a range of slices.

const AXIS_HEIGHT = 16;
const BAR_WIDTH = 4;
const TICK_SPACING = 110;
const KEY_STEPS = 50;

class Timeline {
	constructor(page) {
		this.page = page;
		this.slices = page.model.slices;
		this.canvas = $("timeline");
		this.canvas.hidden = this.slices < 2;
		this.canvas.addEventListener("pointerdown", (event) => this.drag(event));
		this.canvas.addEventListener("keydown", (event) => this.key(event));
		new ResizeObserver(() => this.draw()).observe(this.canvas);
	}

	show(histogram) {
		this.histogram = histogram;
		this.draw();
	}

	// Returns the time from the first sample to the start of `slice`.
	timeOf(slice) {
		return amount(Math.round(slice * this.page.model.sliceTime), "nanoseconds");
	}

	sliceAt({ offsetX }) {
		const slice = Math.floor(offsetX / this.canvas.clientWidth * this.slices);

		return Math.min(Math.max(slice, 0), this.slices - 1);
	}

	// A click that does not move picks everything again.
	drag(down) {
		const anchor = this.sliceAt(down);
		const follow = (event) => {
			const slice = this.sliceAt(event);
			const moved = Math.abs(event.offsetX - down.offsetX) > 2;

			this.page.change({
				range: moved ? [Math.min(anchor, slice), Math.max(anchor, slice)] : null,
			});
		};

		this.canvas.setPointerCapture(down.pointerId);
		this.canvas.onpointermove = follow;
		this.canvas.onpointerup = follow;
		this.canvas.onlostpointercapture = () => {
			this.canvas.onpointermove = this.canvas.onpointerup = null;
		};
	}

	key(event) {
		const step = Math.ceil(this.slices / KEY_STEPS);
		const move = { ArrowLeft: -step, ArrowRight: step }[event.key];
		const { range } = this.page.filter;

		if (event.key === "Escape")
			this.page.change({ range: null });
		if (!move)
			return;
		event.preventDefault();
		this.page.change({ range: range ? this.moved(range, move, event.shiftKey) : [0, step - 1] });
	}

	moved([first, last], move, resize) {
		const forward = Math.min(move, this.slices - 1 - last);

		if (resize)
			return [first, Math.max(first, last + forward)];
		return [first, last].map((slice) => slice + Math.max(forward, -first));
	}

	draw() {
		const context = freshContext(this.canvas);
		const { clientWidth: width, clientHeight: height } = this.canvas;

		if (!width)
			return;
		context.font = "11px system-ui, sans-serif";
		this.drawBars(context, width, height - AXIS_HEIGHT);
		this.drawLiveHeap(context, width, height - AXIS_HEIGHT);
		this.drawAxis(context, width, height - AXIS_HEIGHT);
		if (!this.page.filter.range)
			return;
		const [first, last] = this.page.filter.range;
		const left = first * width / this.slices, right = (last + 1) * width / this.slices;

		context.fillStyle = themeColour("page");
		context.globalAlpha = 0.7;
		context.fillRect(0, 0, left, height);
		context.fillRect(right, 0, width - right, height);
		context.globalAlpha = 1;
		context.strokeStyle = themeColour("accent");
		context.strokeRect(left + 0.5, 0.5, right - left - 1, height - 1);
	}

	drawBars(context, width, height) {
		const perBar = Math.ceil(this.slices * BAR_WIDTH / width);
		const bars = new Float64Array(Math.ceil(this.slices / perBar));
		const barWidth = width * perBar / this.slices;

		this.histogram.forEach((cost, slice) => { bars[Math.floor(slice / perBar)] += cost; });
		const scale = (height - 4) / (Math.max(...bars) || 1);

		context.fillStyle = this.page.palette.shade(HUES[0], 68, 1.1);
		bars.forEach((cost, bar) => context.fillRect(bar * barWidth, height, barWidth - 1, -cost * scale));
	}

	drawLiveHeap(context, width, height) {
		const sizes = this.page.model.liveHeap;
		const peak = Math.max(0, ...sizes);

		if (!peak)
			return;
		context.beginPath();
		sizes.forEach((size, slice) => {
			for (const edge of [slice, slice + 1])
				context.lineTo(edge * width / this.slices, height - size * (height - 4) / peak);
		});
		context.strokeStyle = context.fillStyle = themeColour("accent");
		context.stroke();
		context.fillText(`live heap, up to ${amount(peak, "bytes")}`, 4, 10);
	}

	drawAxis(context, width, top) {
		const duration = this.slices * this.page.model.sliceTime;
		const least = Math.max(duration * TICK_SPACING / width, 1);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = [1, 2, 5, 10].find((factor) => factor * power >= least) * power;

		context.fillStyle = themeColour("muted");
		for (let time = 0; time < duration; time += step) {
			const x = Math.round(time / duration * width);

			context.fillRect(x, top, 1, 5);
			context.fillText(amount(time, "nanoseconds"), x + 4, top + AXIS_HEIGHT / 2 + 1);
		}
	}
}
