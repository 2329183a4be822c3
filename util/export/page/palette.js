// SPDX-License-Identifier: GPL-2.0-only
// Chooses colours. The page's text is readable on each of them.
import { INLINED, SYNTHETIC, TRUNCATED } from "./tree.js";

// The first hues differ the most. Orange is kept for the kernel, and red for cut stacks.
const HUES = [208, 140, 48, 272, 178, 84, 325, 232, 160, 296, 192, 62];
const KERNEL_HUE = 26, MORE_HUE = 4, LESS_HUE = 212;

export class Palette {
	/** @param {Model} model @param {Float64Array} widths The widest objects get the first hues. */
	constructor(model, widths) {
		const ranked = [...widths.keys()].sort((a, b) => widths[b] - widths[a] || a - b);
		let next = 0;

		this.model = model;
		this.dark = false;
		/** @type {number[]} */
		this.hues = [];
		for (const id of ranked)
			this.hues[id] = model.objects[id].kernel ? KERNEL_HUE : HUES[next++ % HUES.length];
	}

	/** @param {number} hue @param {number} saturation @param {number} strength 0 is the page's. */
	shade(hue, saturation, strength) {
		const [s, l] = this.dark ? [saturation * 0.7, 15 + 15 * strength] : [saturation, 95 - 27 * strength];

		return `hsl(${hue}, ${s.toFixed(1)}%, ${l.toFixed(1)}%)`;
	}

	/** @param {number} strength */
	grey(strength) {
		return this.shade(220, 10, strength);
	}

	cut() {
		return this.shade(MORE_HUE, 95, 1.1);
	}

	/** @param {number} id */
	object(id, strength = 0.85) {
		return this.shade(this.hues[id], 68, strength);
	}

	/** @param {number} change It goes from -1, all gone, to 1, all new. */
	change(change) {
		return this.shade(change > 0 ? MORE_HUE : LESS_HUE, 85, 0.3 + 0.8 * Math.abs(change));
	}

	/** @param {Box} box @param {boolean} children A comparison is of inclusive costs. */
	box(box, children) {
		const { comparison, functions } = this.model, id = box.callee, flags = functions.flags[id];

		if (comparison) {
			const cost = (children ? null : box.selfCost()) ?? box.cost();

			return comparison.isNoise(cost) ? this.grey(0.4) : this.change(comparison.change(cost) /
				Math.max(comparison.value(cost, 0), comparison.value(cost, 1)));
		}
		if (flags & TRUNCATED)
			return this.cut();
		if (!box.parent || flags & SYNTHETIC)
			return this.grey(0.5);
		// Neighbours from one object differ a little, which makes their edges easier to see.
		return this.object(functions.object[id], (flags & INLINED ? 0.4 : 0.72) + (id * 7 % 5) * 0.05);
	}
}
