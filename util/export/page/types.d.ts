// SPDX-License-Identifier: GPL-2.0-only
// Declares the data that html*.c write, and the types that several modules share.

/** A row holds the samples of one stack in one thread and one slice of time. */
interface Rows {
	node: number[];
	/** The node that gets the self cost. */
	host: number[];
	thread: number[];
	slice: number[];
	value: number[];
	samples: number[];
}

interface Metric {
	name: string;
	description: string;
	unit: string;
	/** Its number of samples means something. */
	sampled: boolean;
	rows: Rows;
}

interface CodeObject {
	name: string;
	path: string;
	kernel: boolean;
	/** The recorder named its frames. Those of a script lie between native ones; Java's do not. */
	named: boolean;
	script: boolean;
	interpreter: boolean;
}

/** Only the lines near those that have a cost are there, and only with --with-source. */
interface SourceFile {
	path: string;
	warning?: string | null;
	numbers?: number[];
	lines?: string[];
}

/** Of the waits of a thread that end in one slice, only the longest is there. */
interface Waits {
	thread: number[];
	start: number[];
	end: number[];
	node: number[];
	host: number[];
	waker: string[];
	/** These two are -1 if the page lacks the waker's sample. */
	wakerThread: number[];
	wakerNode: number[];
	wakerHost: number[];
}

/** The fields are those of struct diff. A row's run is the tid of its thread. */
interface Compared {
	runs: [number, number];
	shares: boolean;
	children: boolean;
	leastPercent: number;
	noiseSigmas: number;
	maxPeriod: number;
	sigmas: number;
	trimmedSigmas: number;
	/** Each run before and then its partner, if they were taken in turn. */
	pairs: number[];
}

interface Profile {
	title: string;
	notes: string[];
	threads: { name: string, pid: number, tid: number, process: string }[];
	/** Nodes are in preorder, and `up` is the distance to the parent. */
	nodes: { up: number[], function: number[], file?: number[], line?: number[] };
	/** Functions are sorted by name. */
	functions: { name: string[], object: number[], file: number[], line: number[], flags: number[] };
	objects: CodeObject[];
	files: SourceFile[];
	metrics: Metric[];
	metric: number;
	weight: string;
	inverted: boolean;
	/** The first choice of frames, or "" if there is nothing to choose. */
	frames: string;
	slices: number;
	sliceTime: number;
	liveHeap: number[];
	waits: Waits;
	comparison?: Compared;
}

/** All that the user has chosen. It is what the URL holds. */
interface View {
	event: string;
	weight: string;
	/** This is "", PID or PID/TID. */
	thread: string;
	/** The first and the last slice, or nothing. */
	range: number[];
	inverted: boolean;
	/** The functions from the root to the box that fills the width. */
	zoom: number[];
	search: string;
	hide: number[];
	hideObjects: number[];
	fold: boolean;
	frames: string;
	children: boolean;
	table: boolean;
	sort: string;
	reverse: boolean;
	tracks: boolean;
	panel: boolean;
	/** The panel shows the wait if there is one, and otherwise the function. Either may be -1. */
	selected: number;
	wait: number;
}

/** A cost has a number for each field, and Costs has a column for each. */
type Cost = number[];
type Costs = Float64Array[];

type Page = import("./page.js").Page;
type Model = import("./model.js").Model;
type Sums = import("./sums.js").Sums;
type Buffers = import("./memo.js").Buffers;
type Box = import("./boxes.js").Box;

/** `into` gives the node of `tree` for each of the profile's nodes. */
interface Shape {
	tree: import("./tree.js").Tree;
	into: Int32Array;
}

/** Boxes that are too narrow to see share a place that has no box. */
interface Place {
	box?: Box;
	x: number;
	width: number;
}

interface Window {
	page: Page;
}

declare class DecompressionStream extends TransformStream {
	constructor(format: string);
}
