// SPDX-License-Identifier: GPL-2.0-only
// Draws the flame graph. The canvas is only as tall as the window, however deep the stacks are.

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 28;
const LABEL_MARGIN = 4;
const NARROWEST_LETTER = 3;

class Graph {
	constructor(page) {
		this.page = page;
		this.view = $("graph");
		this.canvas = $("flames");
		this.view.addEventListener("scroll", () => this.draw());
		this.view.addEventListener("keydown", (event) => this.key(event));
		this.canvas.addEventListener("click", (event) => this.zoomTo(this.boxAt(event)));
		this.canvas.addEventListener("mousemove", (event) => page.hover(this.boxAt(event), event));
		this.canvas.addEventListener("mouseleave", () => page.hover(null));
		new ResizeObserver(() => this.layOut()).observe(this.view);
	}

	// A change of filter keeps the zoom, as far as the zoomed stack still exists.
	show(root, keepZoom) {
		this.zoom = this.selected = root.follow(keepZoom && this.zoom ? this.zoom.path() : []);
		this.root = root;
		this.layOut();
	}

	zoomTo(box) {
		if (!box)
			return;
		this.zoom = box;
		this.layOut();
		this.select(box);
	}

	select(box) {
		const top = box.depth * ROW_HEIGHT;

		this.selected = box;
		this.view.scrollTop = Math.min(top,
			Math.max(this.view.scrollTop, top + ROW_HEIGHT - this.view.clientHeight));
		this.draw();
		this.page.describeSelection();
	}

	// Fills `rows` with the boxes of each depth that are wide enough to see, from left to right.
	// Children that are too narrow share one strip, which has no box.
	layOut() {
		const width = this.view.clientWidth;
		const scale = this.zoom.width ? width / this.zoom.width : 0;

		this.rows = [];
		for (let box = this.zoom; box; box = box.parent)
			this.rows[box.depth] = [{ box, x: 0, width }];
		for (let row = this.rows.at(-1); row.length;) {
			row = row.flatMap(({ box }) => (box ? this.place(box.children, scale) : []));
			this.rows.push(row);
		}
		$("extent").style.height =
			`${Math.max(this.rows.length * ROW_HEIGHT, this.view.clientHeight)}px`;
		this.canvas.style.height = `${this.view.clientHeight}px`;
		this.draw();
	}

	place(boxes, scale) {
		const placed = [];

		for (const box of boxes) {
			const x = (box.start - this.zoom.start) * scale;

			if (box.width * scale < NARROWEST_BOX) {
				const last = boxes.at(-1);

				placed.push({ x, width: (last.start + last.width - box.start) * scale });
				break;
			}
			placed.push({ box, x, width: box.width * scale });
		}
		return placed;
	}

	draw() {
		const context = freshContext(this.canvas);
		const top = this.view.scrollTop;
		const end = Math.min(this.rows.length, (top + this.view.clientHeight) / ROW_HEIGHT);

		this.ink = themeColour("text");
		context.font = "12px system-ui, sans-serif";
		for (let depth = Math.floor(top / ROW_HEIGHT); depth < end; depth++)
			for (const place of this.rows[depth])
				this.drawBox(context, place, depth * ROW_HEIGHT - top);
	}

	drawBox(context, { box, x, width }, y) {
		const { palette, matches } = this.page;
		const faded = !box || box.depth < this.zoom.depth || (matches && !matches[box.callee]);

		context.globalAlpha = faded ? 0.3 : 1;
		context.fillStyle = box ? palette.box(box) : palette.grey(1);
		context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
		context.globalAlpha = faded ? 0.65 : 1;
		context.fillStyle = context.strokeStyle = this.ink;
		if (width >= NARROWEST_LABEL)
			context.fillText(this.fit(context, box ? this.page.nameOf(box) : "too narrow to show",
				width - 2 * LABEL_MARGIN), x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
		if (box === this.selected && box.parent)
			context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW_HEIGHT - 2);
	}

	fit(context, name, room) {
		let length = Math.min(name.length, Math.ceil(room / NARROWEST_LETTER));

		while (length > 0) {
			const text = length < name.length ? `${name.slice(0, length)}…` : name;
			const { width } = context.measureText(text);

			if (width <= room)
				return text;
			length = Math.min(length - 1, Math.ceil(length * room / width));
		}
		return "";
	}

	boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.view.scrollTop) / ROW_HEIGHT)];

		return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}

	// Returns the next box in the selected one's row, even if it is too narrow to see.
	beside(step) {
		const box = this.selected;
		const row = (this.rows[box.depth] ?? []).map((place) => place.box).filter(Boolean);
		const among = (boxes) => boxes.includes(box) && boxes[boxes.indexOf(box) + step];

		return (box.depth > this.zoom.depth && among(box.parent.children)) || among(row);
	}

	below() {
		const box = this.selected;

		return box.depth < this.zoom.depth ? this.rows[box.depth + 1][0].box : box.children[0];
	}

	key(event) {
		const moves = {
			ArrowUp: () => this.selected.parent,
			ArrowDown: () => this.below(),
			ArrowLeft: () => this.beside(-1),
			ArrowRight: () => this.beside(1),
		};

		if (event.altKey || event.ctrlKey || event.metaKey)
			return;
		if (event.key in moves)
			this.select(moves[event.key]() || this.selected);
		else if (event.key === "Enter" || event.key === " ")
			this.zoomTo(this.selected);
		else if (event.key === "Escape")
			this.zoomTo(this.root);
		else if (event.key === "Backspace")
			this.zoomTo(this.zoom.parent);
		else
			return;
		event.preventDefault();
	}
}
