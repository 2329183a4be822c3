// SPDX-License-Identifier: GPL-2.0-only
// Shows the table of functions. All are sorted, but only the first rows are put on the page.

const ROWS_AT_A_TIME = 200;

class FunctionTable {
	constructor(page) {
		this.page = page;
		this.model = page.model;
		this.columns = [
			...(this.model.comparison ? this.changeColumns() : this.costColumns()),
			{ title: "Function", key: (id) => -id, cell: (id) => this.nameCell(id) },
			{
				title: "Object",
				className: "object",
				key: (id) => -this.model.functions[id].object,
				cell: (id) => this.objectCell(id),
			},
		];
		[this.order] = this.columns;
		$("columns").append(...this.columns.map((column) => this.heading(column)));
		$("more").addEventListener("click", () => this.extend());
	}

	costColumns() {
		return [["Self", "functionSelf"], ["Total", "functionTotal"]].flatMap(([title, costs]) => {
			const key = (id) => this.model[costs][id * FIELDS + VALUE];

			return [
				{ title, className: "number", key, cell: (id) => this.amountCell(key(id)) },
				{ title: `${title} %`, className: "number", key, cell: (id) => this.shareCell(key(id)) },
			];
		});
	}

	changeColumns() {
		const change = (title, costs) => ({
			title,
			className: "number",
			key: (id) => Math.abs(this.model[costs][id * FIELDS + VALUE] -
				this.model[costs][id * FIELDS + OLD_VALUE]),
			cell: (id) => this.changeCell(costAt(this.model[costs], id)),
		});
		const side = (title, field) => {
			const key = (id) => this.model.functionSelf[id * FIELDS + field];

			return { title, className: "number", key, cell: (id) => this.amountCell(key(id)) };
		};

		return [change("Self change", "functionSelf"), side("Self before", OLD_VALUE),
			side("Self after", VALUE), change("Total change", "functionTotal")];
	}

	heading(column) {
		const button = element("button", "", column.title);

		button.addEventListener("click", () => {
			this.order = column;
			this.show();
		});
		column.heading = element("th", column.className, button);
		return column.heading;
	}

	amountCell(value) {
		return element("td", "number", this.page.amount(value));
	}

	shareCell(value) {
		const cell = element("td", "number bar", percent(value, this.model.whole[VALUE]));

		cell.style.setProperty("--share", cell.textContent);
		return cell;
	}

	changeCell(cost) {
		const noise = this.model.isNoise(cost);
		const direction = cost[VALUE] > cost[OLD_VALUE] ? "more" : "less";

		return element("td", `number ${noise ? "noise" : direction}`,
			`${noise ? "~ " : ""}${this.page.changeOf(cost)}`);
	}

	nameCell(id) {
		const { name, inlined } = this.model.functions[id];
		const button = element("button", "", name);

		button.title = name;
		button.addEventListener("click", () => this.page.highlight(name));
		return element("td", "", button, element("span", "remark", inlined ? " (inlined)" : ""));
	}

	objectCell(id) {
		const { object, synthetic } = this.model.functions[id];

		if (synthetic)
			return element("td");
		return element("td", "", this.model.comparison ? "" : swatch(this.page.palette.object(object)),
			this.model.objects[object].name);
	}

	show() {
		this.model.sumFunctions();
		const { matches } = this.page;
		const keys = Float64Array.from(this.model.functions, (_, id) => this.order.key(id));

		this.ids = [...keys.keys()]
			.filter((id) => widthAt(this.model.functionTotal, id) && (!matches || matches[id]))
			.sort((a, b) => keys[b] - keys[a] || a - b);
		for (const { heading } of this.columns)
			heading.removeAttribute("aria-sort");
		this.order.heading.setAttribute("aria-sort",
			this.order.className === "number" ? "descending" : "ascending");
		$("rows").replaceChildren();
		this.extend();
	}

	extend() {
		const shown = $("rows").childElementCount;
		const left = this.ids.length - shown - ROWS_AT_A_TIME;

		$("rows").append(...this.ids.slice(shown, shown + ROWS_AT_A_TIME).map(
			(id) => element("tr", "", ...this.columns.map((column) => column.cell(id)))));
		$("more").hidden = left <= 0;
		$("more").textContent = `Show more (${WHOLE.format(left)} left)`;
	}
}
