// SPDX-License-Identifier: GPL-2.0-only
// Keeps the view in the fragment of the URL, and in the browser's history.
import { FRAME_CHOICES } from "./frames.js";

// Browsers refuse a page that changes its URL many times a second.
const REPLACE_DELAY_MS = 100;

/** @param {Profile} data @returns {View} */
export function firstView(data) {
	return {
		event: data.metrics[data.metric].name, weight: data.weight, thread: "", range: [],
		inverted: data.inverted, zoom: [], search: "", hide: [], hideObjects: [], fold: false,
		frames: data.frames, children: data.comparison?.children ?? false, table: false, sort: "",
		reverse: false, tracks: data.waits.thread.length > 0, panel: false, selected: -1, wait: -1,
	};
}

/** @param {unknown} value */
function spell(value) {
	return Array.isArray(value) ? value.join(".") : String(value);
}

/**
 * Returns `view` with `changes`. An equal list keeps its identity, so nothing is computed again.
 * @param {View} view @param {Partial<View>} changes @returns {View}
 */
export function changed(view, changes) {
	return { ...view, ...Object.fromEntries(differences(changes, view)) };
}

/** @param {Partial<View>} view @param {View} other */
function differences(view, other) {
	return Object.entries(view).filter(
		([name, value]) => spell(value) !== spell(other[/** @type {keyof View} */ (name)]));
}

/**
 * A link may be damaged, or be for another profile. What makes no sense in it is left out.
 * @param {string} fragment @param {Model} model @returns {View}
 */
function parseView(fragment, model) {
	const { data } = model, given = new URLSearchParams(fragment), first = firstView(data);
	/** @param {number} limit @returns {(value: number | number[]) => boolean} */
	const below = (limit) => (value) =>
		[value].flat().every((id) => Number.isInteger(id) && id >= 0 && id < limit);
	const areFunctions = below(data.functions.name.length);
	/** @type {Record<string, (value: any) => unknown>} */
	const checks = {
		event: (name) => model.metric(name),
		weight: (name) => ["period", "samples"].includes(name),
		thread: (choice) => model.chosenThreads(choice).includes(1),
		range: (ends) => ends.length === 2 && below(data.slices)(ends) && ends[0] <= ends[1],
		frames: (name) => data.frames && FRAME_CHOICES.includes(name),
		zoom: areFunctions,
		hide: areFunctions,
		selected: areFunctions,
		hideObjects: below(data.objects.length),
		wait: below(data.waits.thread.length),
	};
	/** @param {string} text @param {unknown} like */
	const parse = (text, like) => ({
		object: text.split(".").filter(Boolean).map(Number), number: Number(text), boolean: text === "true",
	})[/** @type {string} */ (typeof like)] ?? text;

	return changed(first, Object.fromEntries(Object.entries(first)
		.filter(([name]) => given.has(name))
		.map(([name, like]) => /** @type {const} */ ([name, parse(given.get(name) ?? "", like)]))
		.filter(([name, value]) => checks[name]?.(value) ?? !(name in checks))));
}

export class ViewHistory {
	/** @param {Model} model @param {(view: View) => void} show It is called for Back and Forward. */
	constructor(model, show) {
		this.model = model;
		this.gesture = "";
		this.timer = 0;
		this.pending = "";
		addEventListener("popstate", () => {
			clearTimeout(this.timer);
			this.gesture = this.pending = "";
			show(this.read());
		});
	}

	read() {
		return parseView(location.hash.slice(1), this.model);
	}

	/**
	 * The steps of one gesture, such as typing, share an entry. A selection never gets its own.
	 * @param {View} view @param {string} gesture
	 */
	write(view, gesture) {
		const fields = differences(view, firstView(this.model.data));
		const url = `#${new URLSearchParams(fields.map(([name, value]) => [name, spell(value)]))}`;

		// A notebook's frame has no URL.
		if (location.protocol === "about:" || url === (this.pending || location.hash || "#"))
			return;
		clearTimeout(this.timer);
		if (gesture === "select" || (gesture && gesture === this.gesture)) {
			this.pending = url;
			this.timer = setTimeout(() => this.flush(), REPLACE_DELAY_MS);
			return;
		}
		this.flush();
		this.gesture = gesture;
		history.pushState(null, "", url);
	}

	flush() {
		if (this.pending)
			history.replaceState(null, "", this.pending);
		this.pending = "";
	}
}
