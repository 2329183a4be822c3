// SPDX-License-Identifier: GPL-2.0-only
// Shows the details of the selected function, or of the selected wait.
import { $, barCell, button, element } from "./dom.js";
import { memo } from "./memo.js";
import { escapePattern } from "./search.js";
import { sourceListing } from "./source.js";
import { WIDTH, costAt } from "./sums.js";
import { leastOf } from "./table.js";
import { INLINED, SYNTHETIC } from "./tree.js";

const CALLS_AT_FIRST = 12;
// In a narrower window the panel lies under the graph, and opens only on request.
const SIDE_BY_SIDE = "(min-width: 901px)";

export class Panel {
	/** @param {Page} page */
	constructor(page) {
		this.page = page;
		this.wasOpen = false;
		this.fillOnce = memo((/** @type {unknown[]} */ ..._) => this.fill());
	}

	/** @param {Box} box The first click on a function opens the panel, so that it is found. */
	offer(box) {
		return box.parent && !this.wasOpen && matchMedia(SIDE_BY_SIDE).matches ? { panel: true } : {};
	}

	show() {
		const { model, view } = this.page;

		this.wasOpen = true;
		this.fillOnce(model.select(view, "calls"), view.selected, view.wait);
	}

	fill() {
		const { selected, wait } = this.page.view, details = $("details");
		const hadFocus = details.contains(document.activeElement);

		if (wait >= 0)
			details.replaceChildren(...this.waitDetails(wait));
		else if (selected >= 0)
			details.replaceChildren(...this.functionDetails(selected));
		else
			details.replaceChildren(element("p", "remark", "Select a function to see its details."));
		if (hadFocus)
			$("panel").focus();
	}

	// Where the browser refuses the clipboard, the name is at least selected.
	copyName() {
		const name = document.getElementById("name");

		if (!name || $("panel").hidden)
			return;
		getSelection()?.selectAllChildren(name);
		Promise.resolve().then(() => navigator.clipboard.writeText(name.textContent ?? ""))
			.then(() => "Copied the name", () => "Press Ctrl+C to copy the name")
			.then((text) => { $("status").textContent = text; });
	}

	/** @param {number} id */
	functionDetails(id) {
		const { page } = this, { model, view, wording } = page, sums = model.select(view, "calls");
		const { name, object, flags } = model.functions, owner = model.objects[object[id]];
		const heading = element("h2", "", name[id]), hasCode = !(flags[id] & SYNTHETIC);
		const facts = Object.entries({
			Object: hasCode ? `${owner.path || owner.name}${flags[id] & INLINED ? " (inlined)" : ""}` : "",
			Source: wording.position(id),
			Self: wording.share(costAt(sums.functions.self, id)),
			Total: wording.share(costAt(sums.functions.total, id)),
		}).filter(([, text]) => text);

		heading.id = "name";
		return [
			heading,
			element("p", "actions",
				button("Copy", () => this.copyName(), "Copy the name (c)"),
				button("Find", () => page.find(`/^${escapePattern(name[id])}$/`), "Find it in the graph"),
				button("Hide", () => page.hide(false), "Count its cost for its callers (h)"),
				hasCode ? button("Hide object", () => page.hide(true), "Hide all of its object (H)") : ""),
			element("dl", "", ...facts.flatMap(([term, text]) => [element("dt", "", term), element("dd", "", text)])),
			...this.calls("Callers", sums.callers(id)),
			...this.calls("Callees", sums.callees(id)),
			...hasCode ? sourceListing(page, id) : [],
		];
	}

	/** @param {number} id */
	link(id) {
		return button(this.page.model.functions.name[id], () => this.page.change({ selected: id, wait: -1 }));
	}

	/** @param {string} title @param {Map<number, { total: Cost }>} groups */
	calls(title, groups) {
		const { page } = this, { wording, model: { comparison } } = page;
		const ids = [...groups.keys()], costs = [...groups.values()].map(({ total }) => total);
		const keys = new Float64Array(costs.map((cost) => -(comparison?.rank(cost) ?? cost[WIDTH])));
		const rows = element("tbody", ""), more = button("Show more", () => list(4 * rows.childElementCount));
		/** @param {number} count */
		const list = (count) => {
			rows.replaceChildren(...leastOf([...ids.keys()], keys, count).map((i) => element("tr", "",
				...comparison ? [page.changeCell(costs[i])] : [barCell(wording.percent(costs[i][WIDTH])),
					element("td", "number", wording.amount(costs[i][WIDTH]))],
				element("td", "", this.link(ids[i])))));
			more.hidden = count >= ids.length;
		};

		rows.id = title.toLowerCase();
		list(CALLS_AT_FIRST);
		return [element("h3", "", `${title} (${ids.length})`), element("table", "", rows), more];
	}

	/** @param {string} title @param {number} node The innermost function comes first. */
	stack(title, node) {
		return [element("h3", "", title), element("ol", "",
			...this.page.model.shownStack(this.page.view, node).map((id) => element("li", "", this.link(id))))];
	}

	/** @param {number} wait */
	waitDetails(wait) {
		const { tracks, model: { data: { waits } } } = this.page;
		const [thread, ...facts] = tracks.describeWait(wait);

		return [
			element("h2", "", thread),
			...facts.map((fact) => element("p", "", fact)),
			...waits.wakerNode[wait] < 0 ? [] : [
				element("p", "actions", button("Go to the waker", () => tracks.goToWaker(),
					"Show what the waker did during this wait (w)")),
				...this.stack("The waker's stack", waits.wakerNode[wait])],
			...this.stack("The wait's stack", waits.node[wait]),
		];
	}
}
