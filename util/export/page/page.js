// SPDX-License-Identifier: GPL-2.0-only
// Holds the view. Every action changes it, and then each part of the page shows it.
import { Controls } from "./controls.js";
import { $, element, hideTip } from "./dom.js";
import { counted } from "./format.js";
import { Graph } from "./graph.js";
import { rootBox } from "./inverted.js";
import { listenForKeys } from "./keys.js";
import { memo } from "./memo.js";
import { Model } from "./model.js";
import { Palette } from "./palette.js";
import { Panel } from "./panel.js";
import { MatchedBoxes, findFunctions } from "./search.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { Tracks } from "./tracks.js";
import { SYNTHETIC } from "./tree.js";
import { ViewHistory, changed, firstView } from "./view.js";
import { Wording } from "./wording.js";

/**
 * Does ahead of time what the first actions need, which also compiles the loops that all share.
 * @param {(() => unknown)[]} steps
 */
function whenIdle([step, ...rest]) {
	if (step)
		requestAnimationFrame(() => setTimeout(() => {
			step();
			whenIdle(rest);
		}));
}

export class Page {
	/** @param {Profile} data */
	constructor(data) {
		const model = new Model(data), system = matchMedia("(prefers-color-scheme: dark)");

		this.model = model;
		this.history = new ViewHistory(model, (view) => this.show(changed(this.view, view)));
		/** @type {View} */
		this.view = firstView(data);
		// The colours come from the first view, so that a link has the same ones.
		const sums = model.select(this.view, "graph");

		this.palette = new Palette(model, sums.objectWidths());
		this.rootOf = memo(rootBox);
		this.search = memo(findFunctions);
		this.found = this.search(data.functions.name, "");
		this.boxesOf = memo((/** @type {ConstructorParameters<typeof MatchedBoxes>} */ ...keys) =>
			new MatchedBoxes(...keys));
		this.wording = new Wording(model, this.view, sums.whole);
		this.graph = new Graph(this, this.rootOf(sums, this.view.inverted));
		this.timeline = new Timeline(this);
		this.tracks = new Tracks(this);
		this.table = new FunctionTable(this);
		this.panel = new Panel(this);
		this.controls = new Controls(this);
		this.view = changed(this.view, this.history.read());
		listenForKeys(this);
		system.addEventListener("change", () => this.setDark(system.matches));
		this.setDark(system.matches);
		this.focusMain();
		whenIdle([
			() => model.select(this.view, "calls").self,
			() => model.select(this.view, "calls").ending,
			() => model.select(this.view, "calls").functions,
			() => model.select({ ...this.view, fold: true }, "graph"),
		]);
	}

	/** @param {Partial<View>} changes @param {string} [gesture] See ViewHistory.write(). */
	change(changes, gesture = "") {
		this.show(changed(this.view, changes));
		this.history.write(this.view, gesture);
	}

	/** @param {View} view */
	show(view) {
		const { model, graph } = this, sums = model.select(view, view.table ? "calls" : "graph");

		if (view.inverted !== this.view.inverted)
			graph.selected = graph.root;
		this.view = view;
		this.found = this.search(model.functions.name, view.search);
		this.wording = new Wording(model, view, sums.whole);
		graph.follow(this.rootOf(sums, view.inverted && !view.table));
		hideTip();
		this.controls.show();
		if (view.table)
			this.table.show();
		if (view.panel)
			this.panel.show();
		this.showMatches();
		$("status").textContent = this.status();
		this.timeline.draw();
		this.tracks.draw();
		graph.layOut();
	}

	status() {
		if (this.view.wait >= 0)
			return this.tracks.describeWait(this.view.wait).join(" — ");
		return this.view.table ? counted(this.table.count, "function") :
			this.wording.box(this.graph.selected).join(" — ");
	}

	get matchedBoxes() {
		const { found: { matches }, view, graph } = this;

		return matches && !view.table ? this.boxesOf(graph.root.sums, view.inverted, matches) : null;
	}

	showMatches() {
		const { found: { matches, error }, graph: { root, zoom }, matchedBoxes: boxes } = this;

		$("search").setAttribute("aria-invalid", String(Boolean(error)));
		$("matched").className = error ? "more" : "";
		$("matched").textContent = error ??
			(matches ? this.wording.matched(root, this.view.table ? root : zoom, matches) : "");
		$("count").textContent = boxes ?
			(boxes.position ? `${boxes.position} of ` : "") + counted(boxes.count, "match", "matches") : "";
		$("next").hidden = $("previous").hidden = !boxes?.count;
	}

	/** @param {number} step */
	nextMatch(step) {
		if (this.matchedBoxes?.count)
			this.graph.reveal(this.matchedBoxes.advance(step));
	}

	// Enter goes to the first match, but leaves a zoom alone that the search was made in.
	leaveSearch() {
		if (!this.view.zoom.length || this.matchedBoxes?.position)
			this.nextMatch(1);
		if (!this.found.error)
			this.focusMain();
	}

	/** @param {string} search */
	find(search) {
		this.change({ search, table: false }, "match");
		this.nextMatch(1);
		this.focusMain();
	}

	/** @param {Partial<View>} changes They change the frames, and the zoom follows its stack. */
	reshape(changes) {
		const { model, view } = this, next = changed(view, changes), { object } = model.functions;
		const { shape: { into } } = model.select(view, "graph");
		const node = view.inverted || view.table ? -1 : into.indexOf(this.graph.zoom.node);
		const { shape } = model.select(next, "graph");

		next.zoom = node >= 0 ? shape.tree.path(shape.into[node]) :
			view.zoom.filter((id) => !next.hide.includes(id) && !next.hideObjects.includes(object[id]));
		this.change(next);
	}

	// The panel can lead away from the graph's selection, and while it is open it decides.
	get selected() {
		return this.view.panel || this.view.table ? this.view.selected : this.graph.selected.callee;
	}

	/** @param {boolean} wholeObject Hides the selected function, or all of its object. */
	hide(wholeObject) {
		const { selected } = this, { hide, hideObjects } = this.view, { object, flags } = this.model.functions;

		if (selected < 0 || (wholeObject && flags[selected] & SYNTHETIC))
			return;
		this.reshape({ selected: -1,
			...wholeObject ? { hideObjects: [...hideObjects, object[selected]] } : { hide: [...hide, selected] } });
		this.focusMain();
	}

	/** @param {boolean} table */
	showTable(table) {
		this.change({ table });
		this.focusMain();
	}

	focusMain() {
		const headings = [...$("columns").querySelectorAll("button")];

		(this.view.table ? headings.find(({ offsetWidth }) => offsetWidth) : $("graph"))
			?.focus({ preventScroll: true });
	}

	reset() {
		this.graph.selected = this.graph.root;
		this.change(firstView(this.model.data));
		$("graph").scrollTop = 0;
		this.focusMain();
	}

	/** @param {boolean} dark */
	setDark(dark) {
		this.palette.dark = document.documentElement.classList.toggle("dark", dark);
		this.show(this.view);
	}

	/** @param {Cost} cost Returns a table's cell with the change in a comparison. */
	changeCell(cost) {
		const { comparison } = this.model, change = comparison?.change(cost) ?? 0;

		return comparison?.isNoise(cost) ?
			element("td", "number noise", `~ ${this.wording.change(change)}`) :
			element("td", `number ${change > 0 ? "more" : "less"}`, this.wording.change(change));
	}
}
