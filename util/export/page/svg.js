// SPDX-License-Identifier: GPL-2.0-only
// Saves the graph as it is shown, at its whole height, as a picture with tooltips and no script.
import { $, themeColour } from "./dom.js";
import { LABEL_MARGIN, ROW_HEIGHT } from "./graph.js";

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} content */
function svgElement(tag, attributes, ...content) {
	const made = document.createElementNS($("picture").namespaceURI, tag);

	for (const [name, value] of Object.entries(attributes))
		made.setAttribute(name, typeof value === "number" ? String(Number(value.toFixed(2))) : value);
	// XML cannot hold these characters, and a label that was cut short may end in half of one.
	made.append(...content.map(
		(part) => (typeof part === "string" ? part.replace(/[\ud800-\udfff\ufffe\uffff]/gu, "\ufffd") : part)));
	return made;
}

/** @param {Page} page @param {Place} place @param {number} y */
function svgBox({ graph, wording }, place, y) {
	const { colour, opacity, textOpacity, width, label } = graph.look(place), { x, box } = place;

	return svgElement("g", {},
		svgElement("title", {}, box ? wording.box(box).join("\n") : "too narrow to show"),
		svgElement("rect", { x, y, width, height: ROW_HEIGHT - 1, fill: colour, opacity }),
		...label ? [svgElement("text", { x: x + LABEL_MARGIN, y: y + 13, opacity: textOpacity }, label)] : []);
}

/** @param {Page} page */
export function saveSvg(page) {
	const { graph, wording, view, model: { data } } = page;
	const choices = [view.thread && `thread ${view.thread}`, view.inverted && "inverted",
		view.fold && "recursion folded", view.frames && `${view.frames} frames`,
		...page.controls.hiddenNames().map((name) => `without ${name}`),
		view.search && `search for ${view.search}`];
	const heading = [data.title, [wording.summary(), ...choices].filter(Boolean).join(" · "),
		wording.about(), ...data.notes].filter(Boolean);
	const { width } = graph, height = (heading.length + graph.rows.length) * ROW_HEIGHT;
	const svg = svgElement("svg", {
		width, height, viewBox: `0 0 ${width} ${height}`, fill: themeColour("text"),
		"font-family": "system-ui, sans-serif", "font-size": 12,
	}, svgElement("rect", { width, height, fill: themeColour("page") }));
	const link = document.createElement("a");

	heading.forEach((text, row) => svg.append(
		svgElement("text", { x: LABEL_MARGIN, y: row * ROW_HEIGHT + 13 }, text)));
	graph.rows.forEach((places, depth) => svg.append(
		...places.map((place) => svgBox(page, place, (heading.length + depth) * ROW_HEIGHT))));
	link.href = URL.createObjectURL(
		new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
	link.download = "flamegraph.svg";
	link.click();
	URL.revokeObjectURL(link.href);
}
