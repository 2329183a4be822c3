// SPDX-License-Identifier: GPL-2.0-only
// Keeps the menus, the buttons and the legend in step with the view.
import { $, $input, $menu, button, element, swatch, themeColour } from "./dom.js";
import { amount, counted, percent } from "./format.js";
import { memo } from "./memo.js";
import { WIDTH } from "./sums.js";
import { saveSvg } from "./svg.js";
import { TRUNCATED } from "./tree.js";

const LEGEND_OBJECTS = 6;

export class Controls {
	/** @param {Page} page */
	constructor(page) {
		const { title, notes, metrics, frames, slices, comparison } = page.model.data;

		this.page = page;
		this.fillThreadsOnce = memo(this.fillThreads.bind(this));
		this.objectWidths = memo((/** @type {Sums} */ sums) => sums.objectWidths());
		document.title = $("title").textContent = $("title").title = title;
		$("notes").append(...notes.map((note) => element("li", "", note)));
		for (const { name, description } of metrics)
			$menu("metric").add(new Option(description ? `${name}: ${description}` : name, name));
		$("metric").hidden = metrics.length < 2;
		$("frames").hidden = !frames;
		$("children").hidden = !comparison;
		$("show-tracks").hidden = slices < 2;
		this.listen();
	}

	// Each button has a key that does the same.
	/** @returns {[string, string, () => void][]} */
	get actions() {
		const { page } = this;

		return [
			["show-graph", "", () => page.showTable(false)],
			["show-table", "", () => page.showTable(true)],
			["", "t", () => page.showTable(!page.view.table)],
			["invert", "i", () => page.change({ inverted: !page.view.inverted, zoom: [] })],
			["fold", "f", () => page.reshape({ fold: !page.view.fold })],
			["children", "", () => page.change({ children: !page.view.children, sort: "" })],
			["show-tracks", "T", () => page.change({ tracks: !page.view.tracks })],
			["show-panel", "p", () => page.change({ panel: !page.view.panel, selected: page.selected })],
			["close", "", () => page.change({ panel: false })],
			["save", "s", () => page.view.table || saveSvg(page)],
			["reset", "r", () => page.reset()],
			["theme", "d", () => page.setDark(!page.palette.dark)],
			["next", "n", () => page.nextMatch(1)],
			["previous", "N", () => page.nextMatch(-1)],
			["", "/", () => { $("search").focus(); $input("search").select(); }],
			["", "h", () => page.hide(false)],
			["", "H", () => page.hide(true)],
			["", "u", () => page.reshape({ hide: [], hideObjects: [] })],
			["", "c", () => page.panel.copyName()],
			["", "w", () => page.tracks.goToWaker()],
			["show-help", "?", () => { $("help").hidden = !$("help").hidden; }],
		];
	}

	listen() {
		const { page } = this;

		for (const [id, , action] of this.actions)
			if (id)
				$(id).addEventListener("click", action);
		$("search").addEventListener("input", () => page.change({ search: $input("search").value }, "search"));
		$("metric").addEventListener("change", () => page.change({ event: $menu("metric").value }));
		$("weight").addEventListener("change", () => page.change({ weight: $menu("weight").value }));
		$("thread").addEventListener("change", () => page.change({ thread: $menu("thread").value }));
		$("frames").addEventListener("change", () => page.reshape({ frames: $menu("frames").value }));
	}

	/**
	 * A process has a choice of its own, ahead of its threads. What has no cost is left out.
	 * @param {Metric} metric @param {string} weight
	 */
	fillThreads(metric, weight) {
		const { model } = this.page, { threads } = model.data, menu = $menu("thread");
		const widths = model.histogram(metric, weight, "", "thread");
		/** @param {number[]} ids */
		const sum = (ids) => ids.reduce((width, id) => width + widths[id], 0);
		const all = [...threads.keys()].filter((id) => widths[id]).sort((a, b) => widths[b] - widths[a]);
		/** @type {Map<number, number[]>} */
		const processes = new Map(all.map((id) => [threads[id].pid, []]));
		const whole = sum(all);
		/** @param {string} label @param {string} key @param {number[]} ids */
		const offer = (label, key, ids) => menu.add(new Option(`${label} · ${percent(sum(ids), whole)}`, key));

		all.forEach((id) => processes.get(threads[id].pid)?.push(id));
		menu.replaceChildren(new Option(`All ${counted(all.length, "thread")}`, ""));
		menu.hidden = threads.length < 2 || Boolean(model.comparison);
		for (const [pid, ids] of processes) {
			if (ids.length > 1 && processes.size > 1)
				offer(`Process ${threads[ids[0]].process} (pid ${pid})`, `${pid}`, ids);
			ids.forEach((id) => offer(threads[id].name, model.threadKey(id), [id]));
		}
	}

	// The chosen thread stays in the menu, even if this event has no cost in it.
	showThread() {
		const { model, view: { thread, weight }, wording } = this.page, menu = $menu("thread");

		this.fillThreadsOnce(wording.metric, weight);
		menu.value = thread;
		if (menu.selectedIndex >= 0)
			return;
		const { name, process, pid } = model.data.threads[model.chosenThreads(thread).indexOf(1)];

		menu.add(new Option(thread.includes("/") ? name : `Process ${process} (pid ${pid})`, thread, true, true));
	}

	hiddenNames() {
		const { view, model } = this.page;

		return [...view.hide.map((id) => model.functions.name[id]),
			...view.hideObjects.map((id) => model.objects[id].name)];
	}

	showHidden() {
		const { page } = this, { hide, hideObjects } = page.view;

		$("hidden").replaceChildren(...this.hiddenNames().map((name, i) => element("li", "", button(
			`Hidden: ${name}`,
			() => page.reshape({ hide: hide.filter((_, at) => at !== i),
				hideObjects: hideObjects.filter((_, at) => at !== i - hide.length) }),
			`Show ${name} again (u shows all)`))));
	}

	/** @returns {string[][]} */
	legend() {
		const { model, palette, wording, graph: { root: { sums } }, view, tracks } = this.page;

		if (model.comparison)
			return [[palette.change(0.8), "costs more"], [palette.change(-0.8), "costs less"],
				[palette.grey(0.4), model.comparison.hasNoise ? "within noise (~)" : "unchanged"]];
		const widths = this.objectWidths(sums), { callee, end, size } = sums.tree;
		const peak = Math.max(0, ...model.data.liveHeap);
		const entries = [...widths.keys()].filter((id) => widths[id]).sort((a, b) => widths[b] - widths[a])
			.slice(0, LEGEND_OBJECTS)
			.map((id) => [palette.object(id), `${model.objects[id].name} ${wording.percent(widths[id])}`]);

		for (let node = 1; node < size; node = end[node])
			if (model.functions.flags[callee[node]] & TRUNCATED && sums.total[WIDTH][node])
				entries.push([palette.cut(), `truncated stacks ${wording.percent(sums.total[WIDTH][node])}`]);
		if (peak)
			entries.push([themeColour("more"), `live heap, up to ${amount(peak, "bytes")}`]);
		if (!$("tracks").hidden && view.tracks)
			entries.push(...tracks.times.states.map(({ name, colour }) => [themeColour(colour), name]));
		return entries;
	}

	show() {
		const { view, wording, model } = this.page;
		const pressed = { "show-graph": !view.table, "show-table": view.table, invert: view.inverted,
			fold: view.fold, children: view.children, "show-tracks": view.tracks, "show-panel": view.panel };

		for (const [id, isPressed] of Object.entries(pressed))
			$(id).setAttribute("aria-pressed", String(isPressed));
		for (const id of ["invert", "fold", "save"])
			$(id).toggleAttribute("disabled", view.table);
		$("graph").hidden = view.table;
		$("functions").hidden = !view.table;
		$("panel").hidden = !view.panel;
		$("tracks").hidden = !view.tracks || model.data.slices < 2;
		$("weight").hidden = !wording.metric.sampled || Boolean(model.comparison);
		$menu("metric").value = view.event;
		$menu("weight").value = view.weight;
		$menu("frames").value = view.frames;
		if ($input("search").value !== view.search)
			$input("search").value = view.search;
		$("summary").textContent = wording.summary();
		$("about").textContent = wording.about();
		this.showThread();
		this.showHidden();
		$("legend").replaceChildren(...this.legend().map(
			([colour, text]) => element("li", "", swatch(colour), text)));
	}
}
