// SPDX-License-Identifier: GPL-2.0-only
// Lists the source of a function, with the cost of each line.
import { barCell, element } from "./dom.js";
import { WIDTH } from "./sums.js";

// These two are as in html-code.c, which embeds just the lines that are listed.
const CONTEXT_LINES = 2, LONGEST_LEAD = 200;
const LINES_IN_FILE = 2 ** 32;

/**
 * Returns the self and total cost of the function's lines, by file and by line.
 * @param {Sums} sums @param {number} id
 */
function lineCosts(sums, id) {
	const { file = [], line = [] } = sums.model.data.nodes, nodes = sums.nodesOf(id);
	/** @type {Map<number, Map<number, { self: number, total: number }>>} */
	const files = new Map([[sums.model.functions.file[id], new Map()]]);
	const groups = sums.group(nodes, (node) => (line[node] ? file[node] * LINES_IN_FILE + line[node] : undefined));

	for (const [key, { total }] of groups) {
		const index = Math.floor(key / LINES_IN_FILE);

		files.set(index, (files.get(index) ?? new Map()).set(
			key % LINES_IN_FILE, { self: 0, total: total[WIDTH] }));
	}
	for (const node of nodes) {
		const cost = files.get(file[node])?.get(line[node]);

		if (cost)
			cost.self += sums.self[WIDTH][node];
	}
	return files;
}

/** @param {number[]} costly @param {number} start The function's first line in this file, or 0. */
function linesToList(costly, start) {
	/** @type {Set<number>} */
	const numbers = new Set();

	for (const line of costly) {
		const lead = start && start <= line && line - start <= LONGEST_LEAD ? start : line;

		for (let at = Math.max(1, Math.min(lead, line - CONTEXT_LINES)); at <= line + CONTEXT_LINES; at++)
			numbers.add(at);
	}
	return [...numbers].sort((a, b) => a - b);
}

/** @param {Page} page @param {number} id @returns {HTMLElement[]} */
export function sourceListing({ model, view, wording }, id) {
	if (!model.data.nodes.line)
		return model.comparison ? [] :
			[element("p", "remark", "Export with --with-source to see the cost of each line.")];
	const files = [...lineCosts(model.select(view, "lines"), id)].filter(([, costs]) => costs.size);
	/** @param {number} [width] */
	const cell = (width) => (width ? barCell(wording.percent(width)) : element("td", "number"));

	if (!files.length)
		return [element("p", "remark", "No source lines are known.")];
	return files.flatMap(([file, costs]) => {
		const { path, warning, numbers = [], lines = [] } = model.data.files[file];
		const texts = new Map(numbers.map((number, i) => [number, lines[i]]));
		const start = file === model.functions.file[id] ? model.functions.line[id] : 0;
		const rows = linesToList([...costs.keys()], start)
			.filter((line) => texts.has(line) || costs.has(line))
			.map((line, i, all) => element("tr", i && all[i - 1] < line - 1 ? "gap" : "",
				cell(costs.get(line)?.self), cell(costs.get(line)?.total),
				element("td", "number remark", `${line}`), element("td", "code", texts.get(line) ?? "")));
		const headings = ["Self", "Total", "Line"].map((title) => element("th", "number", title));
		const listing = element("div", "source", element("table", "",
			element("thead", "", element("tr", "", ...headings, element("th", ""))),
			element("tbody", "", ...rows)));

		listing.tabIndex = 0;
		return [element("p", warning ? "warning" : "remark", warning ?? path), listing];
	});
}
