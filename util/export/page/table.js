// SPDX-License-Identifier: GPL-2.0-only
// Shows the table of functions. Only the first rows are sorted and put on the page.
import { $, barCell, button, element, swatch } from "./dom.js";
import { counted } from "./format.js";
import { memo } from "./memo.js";
import { WIDTH, costAt } from "./sums.js";
import { INLINED, SYNTHETIC } from "./tree.js";

const ROWS_AT_A_TIME = 50;

/**
 * The greatest key comes first. A narrow window leaves out the columns of the class "extra".
 * @typedef {{ title: string, className: string, key: (id: number) => number,
 *             cell: (id: number) => HTMLElement }} Column
 */

/** @param {Float64Array} keys It reorders them, by Hoare's selection. @param {number} n */
function nthLeast(keys, n) {
	for (let low = 0, high = keys.length - 1; low < high;) {
		const pivot = keys[(low + high) >> 1];
		let i = low, j = high;

		while (i <= j) {
			while (keys[i] < pivot)
				i++;
			while (keys[j] > pivot)
				j--;
			if (i <= j) {
				const key = keys[i];

				keys[i++] = keys[j];
				keys[j--] = key;
			}
		}
		low = j < n ? i : low;
		high = n < i ? j : high;
	}
	return keys[n];
}

/**
 * Returns the `count` ids that have the least keys, in order. Equal keys keep the order of `ids`.
 * @param {number[]} ids @param {Float64Array} keys @param {number} count
 */
export function leastOf(ids, keys, count) {
	const bound = count <= keys.length ? nthLeast(keys.slice(), count - 1) : Infinity;
	/** @type {number[][]} */
	const [less, equal] = [[], []];

	for (let i = 0; i < keys.length; i++)
		if (keys[i] < bound || (keys[i] === bound && equal.length < count))
			(keys[i] < bound ? less : equal).push(i);
	return [...less.sort((a, b) => keys[a] - keys[b]), ...equal].slice(0, count).map((i) => ids[i]);
}

export class FunctionTable {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.model = page.model;
		this.count = this.limit = 0;
		this.fillOnce = memo((/** @type {unknown[]} */ ..._) => this.fill(ROWS_AT_A_TIME));
		$("more").addEventListener("click", () => this.fill(this.limit + 4 * ROWS_AT_A_TIME));
	}

	/** @param {Sums} sums @returns {Column[]} */
	costColumns({ functions: { self, total } }) {
		const { wording } = this.page;

		return Object.entries({ Self: self[WIDTH], Total: total[WIDTH] }).flatMap(([title, widths]) => [{
			title, className: "number extra", key: (id) => widths[id],
			cell: (id) => element("td", "", wording.amount(widths[id])),
		}, {
			title: `${title} %`, className: "number", key: (id) => widths[id],
			cell: (id) => barCell(wording.percent(widths[id])),
		}]);
	}

	/** @param {Sums} sums @param {import("./comparison.js").Comparison} comparison @returns {Column[]} */
	changeColumns({ functions: { self, total } }, comparison) {
		const { wording, view } = this.page, kinds = Object.entries({ Self: self, Total: total });
		const [[name, costs], other] = view.children ? kinds.reverse() : kinds;
		/** @param {string} kind @param {Costs} of @param {string} className @returns {Column} */
		const change = (kind, of, className) => ({
			title: `${kind} change`, className, key: (id) => comparison.rank(costAt(of, id)),
			cell: (id) => this.page.changeCell(costAt(of, id)),
		});
		/** @param {string} when @param {number} side @returns {Column} */
		const value = (when, side) => {
			const key = (/** @type {number} */ id) => comparison.value(costAt(costs, id), side);

			return { title: `${name} ${when}`, className: "number extra", key,
				cell: (id) => element("td", "", wording.amount(key(id))) };
		};

		return [change(name, costs, "number"), ...["before", "after"].map(value),
			change(...other, "number extra")];
	}

	/** @returns {Column[]} */
	nameColumns() {
		const { functions, objects, comparison } = this.model, { page } = this;
		const names = objects.map(({ name }) => name);
		const ranks = new Map([...names].sort().map((name, rank) => [name, rank]));
		const rankOf = names.map((name) => ranks.get(name) ?? 0);

		return [{
			title: "Function", className: "name", key: (id) => -id,
			cell: (id) => element("td", "",
				button(functions.name[id], () => page.change({ selected: id, wait: -1, panel: true })),
				element("span", "remark", functions.flags[id] & INLINED ? " (inlined)" : "")),
		}, {
			title: "Object", className: "object extra", key: (id) => -rankOf[functions.object[id]],
			cell: (id) => (functions.flags[id] & SYNTHETIC ? element("td", "") : element("td", "",
				comparison ? "" : swatch(page.palette.object(functions.object[id])),
				names[functions.object[id]])),
		}];
	}

	/** @param {Column[]} columns @param {Column} order The buttons stay, so the focus does too. */
	showHeadings(columns, order) {
		const { page } = this, row = $("columns");

		columns.forEach(({ title, className }, i) => {
			const heading = row.children[i] ?? row.appendChild(element("th", "", element("button", "")));
			const control = /** @type {HTMLElement} */ (heading.firstChild);
			const isOrder = title === order.title;
			const descends = className.startsWith("number") !== page.view.reverse;

			heading.className = className;
			heading.removeAttribute("aria-sort");
			if (isOrder)
				heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
			control.textContent = title;
			control.onclick = () => page.change({ sort: title, reverse: isOrder && !page.view.reverse });
		});
	}

	/** @param {Sums} sums */
	listed({ functions: { self, total } }) {
		const { view, found: { matches } } = this.page, { comparison } = this.model;
		const limit = comparison?.options.leastPercent ? comparison : null, ids = [];

		for (let id = 0; id < total[WIDTH].length; id++)
			if (total[WIDTH][id] && (!matches || matches[id]) &&
			    (!limit || limit.reachesLimit(costAt(view.children ? total : self, id))))
				ids.push(id);
		return ids;
	}

	show() {
		const { view, found, palette } = this.page;

		this.fillOnce(this.model.select(view, "calls"), found, view.sort, view.reverse, view.children,
			palette.dark);
	}

	/** @param {number} limit */
	fill(limit) {
		const { view } = this.page, { comparison } = this.model, sums = this.model.select(view, "calls");
		const columns = [...comparison ? this.changeColumns(sums, comparison) : this.costColumns(sums),
			...this.nameColumns()];
		const order = columns.find(({ title }) => title === view.sort) ?? columns[0];
		const ids = this.listed(sums), keys = new Float64Array(ids.length);

		for (let i = 0; i < ids.length; i++)
			keys[i] = view.reverse ? order.key(ids[i]) : -order.key(ids[i]);
		this.count = ids.length;
		this.limit = limit;
		this.showHeadings(columns, order);
		$("rows").replaceChildren(...leastOf(ids, keys, limit).map((id) => element("tr", "",
			...columns.map(({ cell, className }) => {
				const made = cell(id);

				made.className += ` ${className}`;
				return made;
			}))));
		$("more").hidden = ids.length <= limit;
		$("more").textContent = `Show more (${counted(ids.length - limit, "function")} left)`;
	}
}
