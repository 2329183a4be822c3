// SPDX-License-Identifier: GPL-2.0-only
// Draws the flame graph. The canvas is only as tall as the window, however deep the stacks are.
import { $, $canvas, freshContext, hideTip, scrollIntoView, showTip, themeColour } from "./dom.js";

export const ROW_HEIGHT = 19;
export const LABEL_MARGIN = 4;
const NARROWEST_BOX = 1;
const NARROWEST_LABEL = 28;
const NARROWEST_LETTER = 3;
// A match is brought into view at this width or more.
const NARROWEST_MATCH = 90;

export class Graph {
	/** @param {Page} page @param {Box} root */
	constructor(page, root) {
		this.page = page;
		this.root = this.zoom = this.selected = root;
		/** @type {Place[][]} */
		this.rows = [];
		this.width = 0;
		this.view = $("graph");
		this.canvas = $canvas("flames");
		this.context = freshContext(this.canvas);
		this.view.addEventListener("scroll", () => this.draw());
		this.canvas.addEventListener("click", (event) => this.click(event));
		this.canvas.addEventListener("contextmenu", (event) => this.click(event));
		this.canvas.addEventListener("mouseleave", hideTip);
		this.canvas.addEventListener("mousemove", (event) => {
			const box = this.boxAt(event);

			showTip(box ? page.wording.box(box) : [], event);
		});
		new ResizeObserver(() => {
			if (this.width !== this.view.clientWidth || this.canvas.clientHeight !== this.view.clientHeight)
				this.layOut();
		}).observe(this.view);
	}

	/**
	 * The view keeps its zoom while a filter lacks that stack, and the graph shows what is left.
	 * @param {Box} root
	 */
	follow(root) {
		const path = this.selected.path(), { zoom } = this.page.view;
		const isInZoom = path.every((id, depth) => depth >= zoom.length || id === zoom[depth]);
		const isNew = root !== this.root || String(zoom) !== String(this.zoom.path());

		this.zoom = root.follow(zoom);
		if (isNew)
			this.selected = isInZoom && path.length >= zoom.length ? root.follow(path) : this.zoom;
		this.root = root;
	}

	/** @param {MouseEvent} event The first button zooms, and the second only shows the details. */
	click(event) {
		const box = this.boxAt(event);

		if (!box)
			return;
		event.preventDefault();
		this.select(box, event.type === "click" ?
			{ zoom: box.path(), ...this.page.panel.offer(box) } : { panel: true });
	}

	/** @param {Box} box @param {Partial<View>} [changes] */
	select(box, changes, gesture = changes ? "" : "select") {
		this.selected = box;
		this.zoom = changes?.zoom ? this.root.follow(changes.zoom) : this.zoom;
		this.page.change({ ...changes, selected: box.callee, wait: -1 }, gesture);
		scrollIntoView(this.view, box.depth * ROW_HEIGHT, ROW_HEIGHT);
	}

	/** @param {Box | null} box */
	zoomTo(box) {
		if (box)
			this.select(box, { zoom: box.path() });
	}

	/** @param {number[]} path Zooms in no further than it takes to read the box's name. */
	reveal(path) {
		const box = this.root.follow(path);
		let zoom = box;

		while (zoom.parent && box.width / zoom.parent.width * this.view.clientWidth >= NARROWEST_MATCH)
			zoom = zoom.parent;
		this.select(box, { zoom: zoom.path() }, "match");
	}

	// Fills `rows` with the places of each depth, from left to right.
	layOut() {
		const { clientWidth: width, clientHeight: height } = this.view;

		this.width = width;
		if (!width)
			return;
		const scale = this.zoom.width ? width / this.zoom.width : 0;

		this.rows = [];
		for (let box = /** @type {Box | null} */ (this.zoom); box; box = box.parent)
			this.rows[box.depth] = [{ box, x: 0, width }];
		for (let row = this.rows[this.zoom.depth]; row.length;) {
			row = row.flatMap(({ box, x }) => (box ? this.place(box, x, scale) : []));
			this.rows.push(row);
		}
		$("extent").style.height = `${Math.max(this.rows.length * ROW_HEIGHT, height)}px`;
		this.canvas.style.height = `${height}px`;
		this.draw();
	}

	/** @param {Box} parent @param {number} x @param {number} scale */
	place(parent, x, scale) {
		const { boxes, rest } = parent.children(NARROWEST_BOX / scale);
		/** @type {Place[]} */
		const placed = [];

		for (const box of boxes) {
			placed.push({ box, x, width: box.width * scale });
			x += box.width * scale;
		}
		if (rest)
			placed.push({ x, width: rest * scale });
		return placed;
	}

	/** @param {Place} place Returns how it looks, on the canvas and in SVG. */
	look({ box, width }) {
		const { palette, found: { matches }, view, wording } = this.page;
		const faded = !box || box.depth < this.zoom.depth || (matches && !matches[box.callee]);

		return {
			colour: box ? palette.box(box, view.children) : palette.grey(1),
			opacity: faded ? 0.3 : 1,
			textOpacity: faded ? 0.7 : 1,
			width: width > 3 ? width - 1 : width,
			label: width < NARROWEST_LABEL ? "" :
				this.fit(box ? wording.name(box) : "too narrow to show", width - 2 * LABEL_MARGIN),
		};
	}

	draw() {
		const context = this.context = freshContext(this.canvas);
		const top = this.view.scrollTop, ink = themeColour("text");
		const end = Math.min(this.rows.length, (top + this.view.clientHeight) / ROW_HEIGHT);

		for (let depth = Math.floor(top / ROW_HEIGHT); depth < end; depth++) {
			for (const place of this.rows[depth]) {
				const { colour, opacity, textOpacity, width, label } = this.look(place);
				const y = depth * ROW_HEIGHT - top;

				context.globalAlpha = opacity;
				context.fillStyle = colour;
				context.fillRect(place.x, y, width, ROW_HEIGHT - 1);
				if (!label && place.box !== this.selected)
					continue;
				context.globalAlpha = textOpacity;
				context.fillStyle = context.strokeStyle = ink;
				context.fillText(label, place.x + LABEL_MARGIN, y + ROW_HEIGHT / 2);
				if (place.box === this.selected && depth)
					context.strokeRect(place.x + 0.5, y + 0.5, Math.max(width - 1, 1), ROW_HEIGHT - 2);
			}
		}
	}

	/** @param {string} name @param {number} room */
	fit(name, room) {
		let length = Math.min(name.length, Math.ceil(room / NARROWEST_LETTER));

		while (length > 0) {
			const text = length < name.length ? `${name.slice(0, length)}…` : name;
			const { width } = this.context.measureText(text);

			if (width <= room)
				return text;
			length = Math.min(length - 1, Math.ceil(length * room / width));
		}
		return "";
	}

	/** @param {MouseEvent} event */
	boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.view.scrollTop) / ROW_HEIGHT)];

		return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}

	/** @param {number} step Returns the next box in the selected one's row, even a narrow one. */
	beside(step) {
		const box = this.selected;
		const row = (this.rows[box.depth] ?? []).flatMap((place) => place.box ?? []);
		const sibling = box.depth > this.zoom.depth ? box.parent?.childBeside(box, step) : undefined;

		return sibling ?? (row.includes(box) ? row[row.indexOf(box) + step] : undefined);
	}

	below() {
		const box = this.selected;

		return box.depth < this.zoom.depth ? this.rows[box.depth + 1][0].box : box.childBeside(null, 1);
	}

	/** @returns {Record<string, () => void>} */
	get keys() {
		/** @param {Box | null | undefined} box */
		const move = (box) => this.select(box ?? this.selected);

		return {
			ArrowUp: () => move(this.selected.parent),
			ArrowDown: () => move(this.below()),
			ArrowLeft: () => move(this.beside(-1)),
			ArrowRight: () => move(this.beside(1)),
			Enter: () => this.zoomTo(this.selected),
			" ": () => this.zoomTo(this.selected),
			Escape: () => this.zoomTo(this.root),
			Backspace: () => this.zoomTo(this.zoom.parent),
		};
	}
}
