// SPDX-License-Identifier: GPL-2.0-only
// Formats numbers and chooses colours. Text from a profile enters the page only as textContent,
// or on a canvas.

const $ = (id) => document.getElementById(id);

function element(tag, className, ...content) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...content);
	return made;
}

function swatch(colour) {
	const made = element("span", "swatch");

	made.style.background = colour;
	return made;
}

// Returns a cleared context that draws in CSS pixels and is sharp on any screen.
function freshContext(canvas) {
	const context = canvas.getContext("2d");

	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	context.scale(devicePixelRatio, devicePixelRatio);
	context.textBaseline = "middle";
	return context;
}

function themeColour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

const UNITS = {
	nanoseconds: [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]],
	bytes: [[2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]],
	count: [[1e12, "T"], [1e9, "G"], [1e6, "M"], [1, ""]],
};
const WHOLE = new Intl.NumberFormat("en-US");
const ROUNDED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

function amount(value, unit) {
	const steps = UNITS[unit] ?? UNITS.count;
	const [size, name] = steps.find(([step]) => Math.abs(value) >= step) ?? steps.at(-1);

	return value ? `${(size > 1 ? ROUNDED : WHOLE).format(value / size)} ${name}`.trim() : "0";
}

function percent(part, whole) {
	return `${(whole ? 100 * part / whole : 0).toFixed(2)}%`;
}

function counted(number, noun) {
	return `${WHOLE.format(number)} ${noun}${number === 1 ? "" : "s"}`;
}

// The first hues differ the most. Orange is kept for the kernel, and red for cut stacks.
const HUES = [208, 140, 48, 272, 178, 84, 325, 232, 160, 296, 192, 62];
const KERNEL_HUE = 26, MORE_HUE = 4, LESS_HUE = 212;

class Palette {
	// The objects that cost the most get the most distinct hues.
	constructor(model) {
		const widths = model.objectWidths;
		const ranked = [...widths.keys()].sort((a, b) => widths[b] - widths[a] || a - b);
		let next = 0;

		this.model = model;
		this.hues = [];
		for (const id of ranked)
			this.hues[id] = model.objects[id].kernel ? KERNEL_HUE : HUES[next++ % HUES.length];
	}

	// `strength` goes from 0, nearly the page's colour, to 1.
	shade(hue, saturation, strength) {
		if (document.documentElement.classList.contains("dark"))
			return `hsl(${hue} ${saturation * 0.7}% ${17 + 21 * strength}%)`;
		return `hsl(${hue} ${saturation}% ${95 - 27 * strength}%)`;
	}

	grey(strength) {
		return this.shade(220, 10, strength);
	}

	cut() {
		return this.shade(MORE_HUE, 95, 1.1);
	}

	object(id, strength = 0.85) {
		return this.shade(this.hues[id], 68, strength);
	}

	// `change` goes from -1, all gone, to 1, all new.
	change(change) {
		return this.shade(change > 0 ? MORE_HUE : LESS_HUE, 85, 0.3 + 0.8 * Math.abs(change));
	}

	compared(cost) {
		const before = cost[OLD_VALUE], after = cost[VALUE];

		return this.model.isNoise(cost) ? this.grey(0.4) :
			this.change((after - before) / Math.max(before, after));
	}

	box(box) {
		const id = box.callee, callee = this.model.functions[id];

		if (this.model.comparison)
			return this.compared(box.cost);
		if (callee?.truncated)
			return this.cut();
		if (!callee || callee.synthetic)
			return this.grey(0.5);
		// Neighbours from one object differ a little, which makes their edges easier to see.
		return this.object(callee.object, (callee.inlined ? 0.4 : 0.72) + (id * 7 % 5) * 0.05);
	}
}
