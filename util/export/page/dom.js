// SPDX-License-Identifier: GPL-2.0-only
// Makes and finds elements. Text from a profile enters the page only as a text node, or on a canvas.

const TIP_DISTANCE = 14;

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const $canvas = (id) => /** @type {HTMLCanvasElement} */ ($(id));
/** @param {string} id */
export const $menu = (id) => /** @type {HTMLSelectElement} */ ($(id));
/** @param {string} id */
export const $input = (id) => /** @type {HTMLInputElement} */ ($(id));

/** @param {string} tag @param {string} className @param {(Node | string)[]} content */
export function element(tag, className, ...content) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...content);
	return made;
}

/** @param {string} text @param {() => void} action @param {string} [title] */
export function button(text, action, title = text) {
	const made = element("button", "", text);

	made.title = title;
	made.addEventListener("click", action);
	return made;
}

/** @param {string} colour */
export function swatch(colour) {
	const made = element("span", "swatch");

	made.style.background = colour;
	return made;
}

/** @param {string} text A percentage, which is also drawn as a bar. */
export function barCell(text) {
	const cell = element("td", "number bar", text);

	cell.style.setProperty("--share", text);
	return cell;
}

/**
 * Returns a cleared context that draws in CSS pixels and is sharp on any screen.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(
		(size) => Math.round(size * devicePixelRatio));

	if (canvas.width !== width || canvas.height !== height)
		Object.assign(canvas, { width, height });
	context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	context.clearRect(0, 0, canvas.clientWidth + 1, canvas.clientHeight + 1);
	context.globalAlpha = context.lineWidth = 1;
	context.textBaseline = "middle";
	context.font = "12px system-ui, sans-serif";
	return context;
}

/** @param {string} name */
export function themeColour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {HTMLElement} view @param {number} top @param {number} height */
export function scrollIntoView(view, top, height) {
	view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + height - view.clientHeight));
}

export function hideTip() {
	$("tip").hidden = true;
}

/** @param {string[]} lines @param {MouseEvent} event */
export function showTip(lines, { clientX, clientY }) {
	const tip = $("tip"), below = clientY + TIP_DISTANCE;

	tip.hidden = !lines.length;
	tip.replaceChildren(...lines.map((line) => element("p", "", line)));
	const x = Math.max(0, Math.min(clientX + TIP_DISTANCE, innerWidth - tip.offsetWidth - 8));
	const fits = below + tip.offsetHeight <= innerHeight;

	tip.style.transform =
		`translate(${x}px, ${fits ? below : clientY - TIP_DISTANCE - tip.offsetHeight}px)`;
}
