// SPDX-License-Identifier: GPL-2.0-only
// Handles the controls, and redraws what each of them changes.

const LEGEND_OBJECTS = 6;
const TIP_DISTANCE = 14;

// Case is ignored in plain text. What stands between slashes is a regular expression.
function matcher(query) {
	try {
		if (/^\/.+\/$/s.test(query)) {
			const pattern = new RegExp(query.slice(1, -1));

			return (name) => pattern.test(name);
		}
	} catch {
		// The expression is probably half typed, so it is searched for as text.
	}
	const text = query.toLowerCase();

	return (name) => name.toLowerCase().includes(text);
}

class Page {
	constructor(data) {
		this.model = new Model(data);
		this.filter = { metric: data.metric, weight: data.weight, threads: null, range: null };
		this.inverted = this.tableShown = false;
		this.matches = this.frame = null;
		this.model.select(this.filter);
		this.palette = new Palette(this.model);
		this.graph = new Graph(this);
		this.timeline = new Timeline(this);
		this.table = new FunctionTable(this);
		this.fillControls();
		this.listen();
		this.showSelection();
		$("graph").focus({ focusVisible: false });
	}

	get metric() {
		return this.model.metrics[this.filter.metric];
	}

	fillControls() {
		const { title, notes, metrics } = this.model;

		document.title = $("title").textContent = $("title").title = title;
		$("notes").append(...notes.map((note) => element("li", "", note)));
		metrics.forEach(({ name }, id) => $("metric").add(new Option(name, id)));
		$("metric").value = this.filter.metric;
		$("metric").hidden = metrics.length < 2;
		$("weight").value = this.filter.weight;
		this.fillThreads();
	}

	// A process with several threads gets a choice of its own, ahead of them.
	fillThreads() {
		const { threads } = this.model;
		const widths = this.model.histogram({ ...this.filter, threads: null }, "thread", threads.length);
		const sum = (ids) => ids.reduce((width, id) => width + widths[id], 0);
		const all = [...threads.keys()].sort((a, b) => widths[b] - widths[a] || a - b);
		const whole = sum(all), processes = new Map();
		const offer = (label, ids) => {
			this.threadChoices.push(new Set(ids));
			$("thread").add(new Option(`${label} · ${percent(sum(ids), whole)}`));
		};

		all.forEach((id) => processes.set(threads[id].pid, []));
		all.forEach((id) => processes.get(threads[id].pid).push(id));
		this.threadChoices = [null];
		$("thread").replaceChildren(new Option(`All ${counted(threads.length, "thread")}`));
		$("thread").hidden = threads.length < 2 || this.model.comparison;
		for (const [pid, ids] of processes) {
			if (ids.length > 1 && processes.size > 1)
				offer(`Process ${pid}`, ids);
			ids.forEach((id) => offer(threads[id].name, [id]));
		}
	}

	listen() {
		const on = (id, type, action) => $(id).addEventListener(type, action);

		on("show-graph", "click", () => this.showTable(false));
		on("show-table", "click", () => this.showTable(true));
		on("invert", "click", () => this.invert());
		on("reset", "click", () => this.reset());
		on("theme", "click", () => this.switchTheme());
		on("search", "input", () => this.search());
		on("weight", "change", () => this.change({ weight: $("weight").value }));
		on("thread", "change",
			() => this.change({ threads: this.threadChoices[$("thread").selectedIndex] }));
		on("metric", "change", () => {
			this.change({ metric: $("metric").selectedIndex, threads: null });
			this.fillThreads();
		});
		document.addEventListener("keydown", (event) => this.key(event));
	}

	key(event) {
		const shortcuts = {
			"/": () => $("search").select(),
			d: () => this.switchTheme(),
			i: () => this.invert(),
			r: () => this.reset(),
			t: () => this.showTable(!this.tableShown),
		};

		if (event.target === $("search") && event.key === "Enter")
			this.showTable(this.tableShown);
		if (event.target.matches("input, select") || event.altKey || event.ctrlKey || event.metaKey)
			return;
		if (event.key in shortcuts) {
			event.preventDefault();
			shortcuts[event.key]();
		}
	}

	// Dragging on the timeline changes the filter faster than the screen can show.
	change(filter) {
		Object.assign(this.filter, filter);
		this.frame ??= requestAnimationFrame(() => {
			this.frame = null;
			this.model.select(this.filter);
			this.showSelection();
		});
	}

	showSelection() {
		$("weight").hidden = !this.metric.sampled || this.model.comparison;
		this.timeline.show(this.model.histogram(this.filter, "slice", this.model.slices));
		this.graph.show(this.rootBox(), true);
		this.summarise();
		this.redraw();
	}

	rootBox() {
		return this.inverted ? new BottomUpBox(this.model) : new TopDownBox(this.model);
	}

	redraw() {
		$("show-graph").ariaPressed = $("functions").hidden = !this.tableShown;
		$("show-table").ariaPressed = $("graph").hidden = $("invert").disabled = this.tableShown;
		$("invert").ariaPressed = this.inverted;
		$("matched").value = this.matches ? this.describeMatches() : "";
		$("legend").replaceChildren(...this.legend().map(
			([colour, text]) => element("li", "", swatch(colour), text)));
		if (this.tableShown)
			this.table.show();
		else
			this.graph.draw();
		this.describeSelection();
	}

	showTable(shown) {
		this.tableShown = shown;
		this.hover(null);
		this.redraw();
		(shown ? $("columns").querySelector("button") : $("graph")).focus();
	}

	invert() {
		this.inverted = !this.inverted;
		this.graph.show(this.rootBox(), false);
		$("graph").scrollTop = 0;
		this.redraw();
	}

	reset() {
		$("thread").selectedIndex = 0;
		$("search").value = "";
		this.matches = null;
		this.graph.zoomTo(this.graph.root);
		this.change({ threads: null, range: null });
	}

	switchTheme() {
		document.documentElement.classList.toggle("dark");
		this.timeline.draw();
		this.redraw();
	}

	search() {
		const query = $("search").value;
		const test = matcher(query);

		this.matches = query ? Uint8Array.from(this.model.functions, ({ name }) => test(name)) : null;
		this.redraw();
	}

	highlight(name) {
		$("search").value = `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$/`;
		this.tableShown = false;
		this.search();
		$("graph").focus();
	}

	legend() {
		const { model, palette } = this;

		if (model.comparison)
			return [[palette.change(0.8), "costs more"], [palette.change(-0.8), "costs less"],
				[palette.grey(0.4), model.noiseSigmas ? "within sampling noise (~)" : "unchanged"]];
		const widths = model.objectWidths;
		const cut = model.cutWidth();
		const share = (width) => percent(width, model.whole[VALUE]);

		return [...widths.keys()].filter((id) => widths[id]).sort((a, b) => widths[b] - widths[a])
			.slice(0, LEGEND_OBJECTS)
			.map((id) => [palette.object(id), `${model.objects[id].name} ${share(widths[id])}`])
			.concat(cut ? [[palette.cut(), `truncated stacks ${share(cut)}`]] : []);
	}

	amount(value) {
		return amount(value, this.filter.weight === "samples" ? "count" : this.metric.unit);
	}

	changeOf(cost) {
		const change = cost[VALUE] - cost[OLD_VALUE];

		return `${change > 0 ? "+" : ""}${this.amount(change)}`;
	}

	describeCost(cost) {
		const samples = counted(cost[SAMPLES], "sample");

		if (this.model.comparison)
			return `${this.amount(cost[OLD_VALUE])} → ${this.amount(cost[VALUE])} (${this.changeOf(cost)}` +
				`${this.model.noiseSigmas && this.model.isNoise(cost) ? ", within noise" : ""})`;
		if (!this.metric.sampled)
			return this.amount(cost[VALUE]);
		return this.filter.weight === "samples" ? samples : `${this.amount(cost[VALUE])} in ${samples}`;
	}

	describeShare(cost) {
		const share = this.model.comparison ? "" : `${percent(cost[VALUE], this.model.whole[VALUE])} · `;

		return share + this.describeCost(cost);
	}

	describeMatches() {
		return `Matched ${this.describeShare(this.model.matchedCost(this.matches))}`;
	}

	summarise() {
		const { range } = this.filter;
		const time = range ?
			` · ${this.timeline.timeOf(range[0])} to ${this.timeline.timeOf(range[1] + 1)}` : "";

		$("summary").textContent = `${this.metric.name}: ${this.describeCost(this.model.whole)}${time}`;
	}

	nameOf(box) {
		return box.parent ? this.model.functions[box.callee].name : "all";
	}

	// Returns lines of text with the name, the cost and the object of a box.
	describe(box) {
		const callee = this.model.functions[box.callee];
		const lines = [this.nameOf(box), this.describeShare(box.cost)];

		if (box.node)
			lines.push(`self ${this.describeShare(costAt(this.model.self, box.node))}`);
		if (callee && !callee.synthetic)
			lines.push([this.model.objects[callee.object].name, callee.file, callee.inlined && "inlined"]
				.filter(Boolean).join(" · "));
		return lines;
	}

	describeSelection() {
		$("status").textContent = this.tableShown ? counted(this.table.ids.length, "function") :
			this.describe(this.graph.selected).join(" — ");
	}

	hover(box, event) {
		const tip = $("tip");

		tip.hidden = !box;
		if (!box)
			return;
		tip.replaceChildren(...this.describe(box).map((line) => element("p", "", line)));
		const x = Math.max(0, Math.min(event.clientX + TIP_DISTANCE, innerWidth - tip.offsetWidth - 8));
		const below = event.clientY + TIP_DISTANCE;
		const y = below + tip.offsetHeight > innerHeight ? below - tip.offsetHeight - 2 * TIP_DISTANCE : below;

		tip.style.transform = `translate(${x}px, ${y}px)`;
	}
}

// The profile is gzipped JSON in base64, so no name in it can be taken for markup.
async function loadProfile() {
	const text = atob($("profile").textContent);
	const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));

	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
loadProfile().then((data) => { window.page = new Page(data); }).catch((error) => {
	$("notes").append(element("li", "", `This profile cannot be shown: ${error}`));
});
