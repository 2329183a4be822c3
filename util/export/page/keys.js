// SPDX-License-Identifier: GPL-2.0-only
// Sends each key to what it is for, wherever the focus is.
import { $ } from "./dom.js";

/** @param {Page} page @param {KeyboardEvent} event @returns {(() => unknown) | undefined} */
function actionFor(page, event) {
	const { key } = event, target = /** @type {HTMLElement} */ (event.target);

	if (target === $("search"))
		return { Enter: () => page.leaveSearch(), Escape: () => page.focusMain() }[key];
	const shortcut = page.controls.actions.find(([, letter]) => letter === key)?.[2];

	if (shortcut || target.matches("select"))
		return shortcut;
	if (key === "Escape" && !$("help").hidden)
		return () => { $("help").hidden = true; };
	if (target.closest("#panel"))
		return { Escape: () => page.focusMain() }[key];
	const own = target === $("timeline") ? page.timeline.keys(event) :
		target === $("tracks") ? page.tracks.keys : {};

	if (own[key] || page.view.table || (target.matches("button") && ["Enter", " "].includes(key)))
		return own[key];
	const action = page.graph.keys[key];

	return action && (() => {
		page.focusMain();
		action();
	});
}

/** @param {Page} page */
export function listenForKeys(page) {
	// A menu keeps the focus only while the keyboard works it.
	/** @type {EventTarget | null} */
	let typedIn = null;

	document.addEventListener("keydown", (event) => {
		const action = event.altKey || event.ctrlKey || event.metaKey ? null : actionFor(page, event);

		typedIn = event.target;
		if (action) {
			event.preventDefault();
			action();
		}
	});
	document.addEventListener("pointerdown", () => { typedIn = null; });
	document.addEventListener("change", ({ target }) => {
		if (target instanceof HTMLSelectElement && target !== typedIn)
			page.focusMain();
	});
	document.addEventListener("click", ({ target, detail }) => {
		if (!(target instanceof HTMLButtonElement))
			return;
		const isGone = !document.activeElement?.matches("body *") || !document.activeElement.clientWidth;

		if (isGone || (detail && !target.closest("#functions, #details")))
			page.focusMain();
	});
}
